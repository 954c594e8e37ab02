#include "labels/gpu.h"

#include <array>
#include <span>

#include "labels/gpu_catalog.h"

namespace rayberth {
namespace {

using Words = std::initializer_list<std::string_view>;
using Synonyms = std::initializer_list<std::pair<std::string_view, std::string_view>>;

const Words kBrands = {"NVIDIA", "TESLA", "GEFORCE", "QUADRO", "GRID",   "AMD", "INSTINCT",
                       "RADEON", "INTEL", "DATA",    "CENTER", "SERVER", "GPU"};
// After the number, each of these makes another card.
const Words kSuffixes = {"ADA", "TI", "SUPER", "SFF", "LAPTOP", "XT", "XTX", "GRE", "D", "3E"};
const Words kFillers = {"GENERATION", "BLACKWELL", "EDITION", "OAM",  "VF",    "AC",   "Q",
                        "TENSOR",     "CORE",      "NVL72",   "HBM2", "HBM2E", "HBM3E"};
// The driver calls the H100 SXM by its memory.
const Synonyms kForms = {{"SXM", "SXM"},       {"SXM2", "SXM"},   {"SXM3", "SXM"},
                         {"SXM4", "SXM"},      {"SXM5", "SXM"},   {"SXM6", "SXM"},
                         {"NVLINK", "SXM"},    {"HBM3", "SXM"},   {"PCIE", "PCIE"},
                         {"NVL", "NVL"},       {"HF", "HF"},      {"MAX", "MAX-Q"},
                         {"SERVER", "SERVER"}, {"BSE", "SERVER"}, {"WORKSTATION", "WORKSTATION"}};
// How a TPU's name begins, without its dashes and the word TPU.
const Synonyms kTpus = {{"V2", "TPU-V2"},         {"V3", "TPU-V3"},   {"V4", "TPU-V4"},
                        {"V5E", "TPU-V5LITEPOD"}, {"V5P", "TPU-V5P"}, {"V5LITE", "TPU-V5LITEPOD"},
                        {"V6E", "TPU-V6E"},       {"V7", "TPU7X"},    {"7X", "TPU7X"}};
const Words kBareTpus = {"V5E", "V5LITEPOD", "V5P", "V6E", "V7X"};
// What the names of virtual GPUs have for the card.
const Synonyms kVirtualCards = {
    {"A100D", "A100-PCIE-80GB"}, {"A100X", "A100-SXM-40GB"}, {"A100DX", "A100-SXM-80GB"},
    {"H100L", "H100-NVL"},       {"H100XM", "H100-SXM"},     {"H200X", "H200-SXM"},
    {"V100D", "V100-PCIE-32GB"}, {"V100X", "V100-SXM-16GB"}, {"V100DX", "V100-SXM-32GB"},
    {"P100X", "P100-SXM-16GB"},  {"P100C", "P100-PCIE-12GB"}};

std::string_view synonym(Synonyms synonyms, std::string_view word) {
  const auto* found = std::ranges::find(synonyms, word, &Synonyms::value_type::first);
  return found == synonyms.end() ? "" : found->second;
}

// `RTX6000ADA` is `RTX 6000 ADA`, and `RTXA6000` is `RTX A6000`.
void add_unglued(std::string_view word, Strings& words) {
  for (const std::string_view series : {"RTX", "GTX", "PRO"}) {
    if (!word.starts_with(series) || (series == "PRO" && (words.empty() || words.back() != "RTX"))) continue;
    words.emplace_back(series);
    word.remove_prefix(series.size());
  }
  const bool in_series = !words.empty() && has(Words{"RTX", "GTX", "PRO"}, words.back());
  const size_t digits = in_series ? word.find_first_not_of("0123456789") : 0;
  if (digits > 0 && digits < word.size()) {
    words.emplace_back(word.substr(0, digits));
    word.remove_prefix(digits);
  }
  if (!word.empty()) words.emplace_back(word);
}

Strings words_of(std::string_view name) {
  std::string text = upper(name);
  std::ranges::replace_if(text, [](char c) { return !is_alphanumeric(c) && c != '.'; }, '-');
  Strings words;
  for (const std::string& word : split(text, '-')) add_unglued(word, words);
  return words;
}

// For a whole number of GB that one of `units` follows.
int64_t size_in(std::string_view word, Words units) {
  const size_t digits = std::min(word.find_first_not_of("0123456789"), word.size());
  if (digits > 4 || !has(units, word.substr(digits))) return 0;
  return parse_integer(word.substr(0, digits)).value_or(0) * 1024;
}

int64_t card_size_in(std::string_view word) {
  return size_in(word, {"G", "GB", "GI", "GIB"});
}

std::optional<Gpu> read_tpu_name(const Strings& words) {
  const std::string text = join(words, "");
  if (!text.starts_with("TPU") && !has(kBareTpus, text)) return std::nullopt;
  const std::string_view generation = std::string_view(text).substr(text.starts_with("TPU") ? 3 : 0);
  for (const auto& [start, family] : kTpus) {
    if (generation.starts_with(start)) return Gpu{.family = std::string(family)};
  }
  return Gpu();
}

// Takes the family's words from the front. The series is kept before a bare number, as in RTX-4090, and for
// Intel's cards, whose numbers NVIDIA uses too.
std::string take_family(std::span<const std::string>& words) {
  std::string series;
  std::string family;
  for (; family.empty() && !words.empty(); words = words.subspan(1)) {
    const std::string& word = words.front();
    if (has(kBrands, word) || card_size_in(word) > 0) continue;
    if (std::ranges::none_of(word, is_digit)) {
      series += word + '-';
    } else {
      family = is_digits(word) || series.starts_with("ARC-") ? series + word : word;
    }
  }
  for (; !words.empty() && has(kSuffixes, words.front()); words = words.subspan(1))
    family += '-' + words.front();
  // AMD's one name for two cards, which Ray takes for the second.
  if (family != "MI250X" || words.empty() || words.front() != "MI250") return family;
  words = words.subspan(1);
  return "MI250";
}

bool is_alike(const Gpu& wanted, const Gpu& gpu) {
  return wanted.family == gpu.family && (wanted.form.empty() || wanted.form == gpu.form) &&
         (wanted.card_mib == 0 || wanted.card_mib == gpu.card_mib);
}

std::string spelt(const std::string& family, const std::string& form, int64_t card_mib) {
  std::string name = form.empty() ? family : family + '-' + form;
  if (card_mib == 0 || card_mib == usual_memory_mib({.family = family})) return name;
  return name + '-' + std::to_string(card_mib / 1024) + "GB";
}

const GpuLabel* gke_name(std::string_view name) {
  const auto found = std::ranges::find(gke_gpu_labels(), lower(name), &GpuLabel::value);
  return found == gke_gpu_labels().end() ? nullptr : &*found;
}

}  // namespace

void Gpu::complete_from(const Gpu& other) {
  if (family.empty()) family = other.family;
  if (family != other.family) return;
  if (form.empty()) form = other.form;
  if (card_mib == 0) card_mib = other.card_mib;
  if (share_mib == 0) share_mib = other.share_mib;
}

Gpu read_gpu_name(std::string_view name) {
  const Strings words = words_of(name);
  if (const auto tpu = read_tpu_name(words)) return *tpu;
  std::span<const std::string> rest = words;
  Gpu gpu{.family = take_family(rest)};
  for (const std::string& word : words) {
    if (gpu.card_mib == 0) gpu.card_mib = sold_size_mib(gpu.family, card_size_in(word));
    if (gpu.form.empty() && has_forms(gpu.family)) gpu.form = synonym(kForms, word);
    if (gpu.share_mib == 0) gpu.share_mib = slice_memory_mib(word);
  }
  for (const std::string& word : rest) {
    if (has(kFillers, word) || has(kBrands, word) || !synonym(kForms, word).empty() || card_size_in(word) > 0)
      continue;
    gpu.says_more = true;
    // A virtual GPU's profile, such as 4Q, is its memory and what it is licensed for.
    const int64_t profile = size_in(word, {"A", "B", "C", "Q"});
    if (profile == 0) continue;
    if (const std::string_view card = synonym(kVirtualCards, gpu.family); !card.empty())
      gpu = read_gpu_name(card);
    gpu.share_mib = profile;
    gpu.says_more = true;
  }
  return gpu;
}

Gpu read_gpu_label(std::string_view key, std::string_view value) {
  for (const GpuLabel& label : other_gpu_labels()) {
    if (label.key == key && label.value == value) return read_gpu_name(label.card);
  }
  // People copy GKE's names to labels of their own.
  const GpuLabel* gke = value == lower(value) ? gke_name(value) : nullptr;
  return read_gpu_name(gke != nullptr ? gke->card : value);
}

std::string gpu_family(std::string_view name) {
  return read_gpu_name(name).family;
}

int64_t usual_memory_mib(const Gpu& gpu) {
  const Card* card = find_card(gpu.family, gpu.form);
  return card == nullptr ? 0 : card->gib * 1024;
}

int64_t nominal_memory_mib(int64_t reported_mib) {
  static constexpr auto kSoldGib =
      std::to_array<int64_t>({1,  2,  3,  4,  5,  6,  8,   10,  11,  12,  16,  20,  24,  28, 32,
                              40, 48, 64, 80, 94, 96, 128, 141, 144, 180, 186, 192, 256, 288});
  // Error correction takes up to 7% of a card.
  for (const int64_t gib : kSoldGib) {
    const int64_t sold = gib * 1024;
    if (reported_mib <= sold) return reported_mib >= sold * 92 / 100 ? sold : reported_mib;
  }
  return reported_mib;
}

int64_t slice_memory_mib(std::string_view profile) {
  const size_t dot = profile.find('.');
  if (dot == std::string_view::npos || size_in(upper(profile.substr(0, dot)), {"C", "G"}) == 0) return 0;
  std::string text = upper(profile);
  std::ranges::replace_if(text, [](char c) { return !is_alphanumeric(c); }, '.');
  for (const std::string& part : split(text, '.')) {
    if (const int64_t size = size_in(part, {"GB"}); size > 0) return size;
  }
  return 0;
}

std::string standard_gpu_name(std::string_view name) {
  const Gpu gpu = read_gpu_name(name);
  // GKE has two names for some cards, and whoever gives one does not mean the other.
  if (gpu.family.empty() || gpu.says_more || gke_name(name) != nullptr) return "";
  return spelt(gpu.family, gpu.form, gpu.card_mib);
}

Strings standard_gpu_names(const Gpu& gpu) {
  Strings names;
  for (std::string name : {spelt(gpu.family, "", gpu.card_mib), spelt(gpu.family, gpu.form, 0),
                           spelt(gpu.family, gpu.form, gpu.card_mib)}) {
    if (!gpu.family.empty() && name != gpu.family && !has(names, name)) names.push_back(std::move(name));
  }
  return names;
}

Strings gke_gpu_names(const Gpu& gpu) {
  static const std::vector<Gpu> cards = [] {
    std::vector<Gpu> all;
    for (const GpuLabel& label : gke_gpu_labels()) all.push_back(read_gpu_name(label.card));
    // Of the card, only the size is in the name.
    for (Gpu& card : all) card.form.clear();
    return all;
  }();
  Strings names;
  for (size_t i = 0; i < cards.size(); ++i) {
    if (is_alike(cards[i], gpu)) names.push_back(upper(gke_gpu_labels()[i].value));
  }
  return names;
}

std::string ray_accelerator_type(std::string_view name) {
  const Gpu gpu = read_gpu_name(name);
  const Strings words = words_of(name);
  const bool is_nvidias = words.size() > 1 && has(Words{"NVIDIA", "TESLA", "QUADRO", "GRID"}, words[0]);
  // Of the second word, Ray takes the capitals and digits up to the first other character.
  if (has(words, "GEFORCE")) return "G";
  if (is_nvidias && !synonym(kVirtualCards, words[1]).empty()) return words[1];
  if (const Card* card = find_card(gpu.family, gpu.form))
    return std::string(card->ray_name.empty() ? card->family : card->ray_name);
  if (!is_nvidias) return "";
  return words[1] == "TESLA" ? gpu.family : words[1];
}

}  // namespace rayberth
