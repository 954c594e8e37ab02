#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// What vendors and clouds sell. A `card` is a name for read_gpu_name().
namespace rayberth {

struct Card {
  std::string_view family;
  int64_t gib;                // 0 where there are several sizes.
  std::string_view ray_name;  // Empty where it is the family.
  std::string_view form;
};

// The row for that form, or else for the family; null for neither.
const Card* find_card(std::string_view family, std::string_view form);

// Whether the family has cards that differ in more than their size.
bool has_forms(std::string_view family);

// The size that we know a card by, for one that its name gives.
int64_t sold_size_mib(std::string_view family, int64_t named_mib);

struct GpuLabel {
  std::string_view key;
  std::string_view value;
  std::string_view card;
};

// Every accelerator of GKE's.
std::span<const GpuLabel> gke_gpu_labels();
// Others' labels that mean more than they say, or something else.
std::span<const GpuLabel> other_gpu_labels();

// What NVIDIA's labeller calls the common cards.
std::span<const std::string_view> common_gpu_products();

struct GpuMachine {
  const char* instance_type;  // A glob, in lower case.
  std::string_view card;
  int64_t share_gib = 0;  // Where the machine has a part of a card.
};

// Null for an instance type that has no GPU, or is not known.
const GpuMachine* find_gpu_machine(std::string_view instance_type);

}  // namespace rayberth
