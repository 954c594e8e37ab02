#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "text/text.h"

namespace rayberth {

// What a name says of a GPU or TPU, whoever spelt it. Empty or 0 is unsaid.
struct Gpu {
  std::string family;      // `A100` for `NVIDIA-A100-PCIE-40GB` and `nvidia-tesla-a100`.
  std::string form;        // Such as `SXM` or `PCIE`, in a family that has several.
  int64_t card_mib = 0;    // The size that the card is sold under.
  int64_t share_mib = 0;   // Of a MIG slice or a virtual GPU.
  bool says_more = false;  // The name has words besides the family, form and size.

  // Takes what this leaves unsaid from another account of the same family.
  void complete_from(const Gpu& other);
};

Gpu read_gpu_name(std::string_view name);
// The same for the value of a node label, which can mean more than it says.
Gpu read_gpu_label(std::string_view key, std::string_view value);

// Empty for a name with no family in it.
std::string gpu_family(std::string_view name);

// The size of the family's cards in that form, where there is only one; otherwise 0.
int64_t usual_memory_mib(const Gpu& gpu);

// The size a card is sold under. Drivers report less: an 80 GB H100 says 81559 MiB.
int64_t nominal_memory_mib(int64_t reported_mib);

// 5120 for the MIG profile `1g.5gb`; 0 for any other text.
int64_t slice_memory_mib(std::string_view profile);

// One spelling for all names of the same card, such as `A100-SXM-80GB`. Empty for a name that can only be
// compared as it is.
std::string standard_gpu_name(std::string_view name);
// The standard names that hold for this card, besides its family.
Strings standard_gpu_names(const Gpu& gpu);
// GKE's names for it, in upper case.
Strings gke_gpu_names(const Gpu& gpu);

// The value that Ray gives `ray.io/accelerator-type` on a node with this product or family, in anyone's
// spelling: `L4` for `nvidia-l4`, `TPU-V6E` for `tpu-v6e-slice`, and, as Ray reads only the second word of
// NVIDIA's name, `RTX` for `A6000`. Empty where that is not known.
std::string ray_accelerator_type(std::string_view name);

}  // namespace rayberth
