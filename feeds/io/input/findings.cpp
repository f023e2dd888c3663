#include "feeds/io/input/findings.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace tapeline::feeds {

void Findings::cut_off(std::uint64_t offset, std::string_view what) {
  loss(at_byte(offset),
       fmt::format(
           "the input is cut off, so the {} that begins here and all that followed are lost. Copy "
           "the file again, or pass <<allow-loss>> to accept the whole ones before it.",
           what));
}

void Findings::compression_cut_off(std::uint64_t offset) {
  loss(at_byte(offset),
       "the compressed data is cut off. No checksum covers what was read, and a damaged file can "
       "look the same. Copy the file again, or pass <<allow-loss>>.");
}

void Findings::List::add(Diagnostic finding) {
  if (std::ranges::find(kept_, finding) != kept_.end()) {
    return;
  }
  if (kept_.size() < most_kept) {
    kept_.push_back(std::move(finding));
  } else {
    ++left_out_;
  }
}

void Findings::List::add(const List& later) {
  for (const Diagnostic& finding : later.kept_) {
    add(finding);
  }
  left_out_ += later.left_out_;
}

std::vector<Diagnostic> Findings::List::all(std::string_view plural) const {
  std::vector<Diagnostic> findings = kept_;
  if (left_out_ > 0) {
    findings.emplace_back(fmt::format("{} more {} are not shown.", left_out_, plural));
  }
  return findings;
}

}  // namespace tapeline::feeds
