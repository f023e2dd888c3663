#include "feeds/io/input/findings.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tapeline::feeds {

void Findings::cut_off(std::uint64_t offset, std::string_view what) {
  loss(
      fmt::format("byte {}: the input is cut off, so the {} that begins here and all that "
                  "followed are lost. Copy the file again, or pass --allow-loss to accept the "
                  "whole ones before it.",
                  offset, what));
}

void Findings::compression_cut_off(std::uint64_t offset) {
  loss(
      fmt::format("byte {}: the compressed data is cut off. No checksum covers what was read, and "
                  "a damaged file can look the same. Copy the file again, or pass --allow-loss.",
                  offset));
}

void Findings::List::add(std::string sentence) {
  if (std::ranges::find(kept_, sentence) != kept_.end()) {
    return;
  }
  if (kept_.size() < most_kept) {
    kept_.push_back(std::move(sentence));
  } else {
    ++left_out_;
  }
}

std::vector<std::string> Findings::List::all(std::string_view plural) const {
  std::vector<std::string> sentences = kept_;
  if (left_out_ > 0) {
    sentences.push_back(fmt::format("{} more {} are not shown.", left_out_, plural));
  }
  return sentences;
}

}  // namespace tapeline::feeds
