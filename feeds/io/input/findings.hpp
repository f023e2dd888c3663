#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tapeline/feeds/diagnostic.hpp>

namespace tapeline::feeds {

/// What the user should know about how one input was read. They do not repeat its name.
/// A loss means that the output lacks something. Each is kept once, and only so many.
class Findings {
 public:
  static constexpr std::size_t most_kept = 20;

  void note(std::string cause) { notes_.add(std::move(cause)); }
  void note(std::string_view place, std::string_view cause) { notes_.add({{}, place, cause}); }
  void loss(std::string cause) { losses_.add(std::move(cause)); }
  void loss(std::string_view place, std::string_view cause) { losses_.add({{}, place, cause}); }
  /// The input ended inside the `what`, such as "packet", that began at `offset`.
  void cut_off(std::uint64_t offset, std::string_view what);
  /// Its compressed data ended at this offset in the file, with more due.
  void compression_cut_off(std::uint64_t offset);

  /// Adds those that were gathered apart.
  void add(const Findings& later) {
    notes_.add(later.notes_);
    losses_.add(later.losses_);
  }

  [[nodiscard]] std::vector<Diagnostic> notes() const { return notes_.all("notes"); }
  [[nodiscard]] std::vector<Diagnostic> losses() const { return losses_.all("losses"); }

 private:
  class List {
   public:
    void add(Diagnostic finding);
    void add(const List& later);
    [[nodiscard]] std::vector<Diagnostic> all(std::string_view plural) const;

   private:
    std::vector<Diagnostic> kept_;
    std::uint64_t left_out_ = 0;
  };

  List notes_;
  List losses_;
};

}  // namespace tapeline::feeds
