#pragma once

// Two threads add names as NameTable does, and send their numbers through real rings to a third,
// which looks them up. The table grows by a segment meanwhile.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <memory_resource>

#include "core/src/intern_table.hpp"
#include "model_check/ring_threads.hpp"
#include "model_check/search.hpp"

namespace tapeline::model_check {

class SharedNames : public rl::test_suite<SharedNames, 3> {
 public:
  static inline bool claims_release = true;

  void before() {
    current = this;
    for (std::uint64_t name = 0; name < names_at_first; ++name) {
      static_cast<void>(number_of(name));
    }
  }
  void thread(unsigned index) { index < rings_->size() ? add(index) : look_up(); }

 private:
  static constexpr std::size_t names_at_first = 15;  // A first segment holds 16.
  /// The second of each is the other's too, so that one finds what the other added.
  static constexpr std::array<std::array<std::uint64_t, 2>, 2> wanted{{{100, 300}, {200, 300}}};
  static inline SharedNames* current = nullptr;

  /// Makes each access on a variable of Relacy's, which reports those that nothing orders.
  struct Twin {
    const void* address = nullptr;
    rl::var<int> variable{0};
    rl::atomic<std::uintptr_t> word{0};
  };
  static Twin& twin_of(const auto* variable) {
    const auto* const address = static_cast<const void*>(variable);
    Twin& twin = *std::ranges::find_if(current->twins_, [address](const Twin& one) {
      return one.address == address || one.address == nullptr;
    });
    twin.address = address;
    return twin;
  }

  struct Memory {
    // NOLINTBEGIN(google-readability-casting, performance-no-int-to-ptr, *-cstyle-cast): numbers
    // and pointers alike
    template <class Word>
    static Word load(const Word& word, std::memory_order order) {
      return (Word)twin_of(&word).word.load(
          order == std::memory_order_acquire ? rl::mo_acquire : rl::mo_relaxed, at());
    }
    template <class Word>
    static Word claim(Word& word, Word value) {
      std::uintptr_t found = 0;
      return twin_of(&word).word.compare_exchange_strong(
                 found, (std::uintptr_t)value, claims_release ? rl::mo_acq_rel : rl::mo_acquire,
                 at())
                 ? value
                 : (Word)found;
    }
    // NOLINTEND(google-readability-casting, performance-no-int-to-ptr, *-cstyle-cast)
    static std::uint32_t take_number(std::uint32_t& count) {
      return static_cast<std::uint32_t>(twin_of(&count).word.fetch_add(1, rl::mo_relaxed, at()));
    }
    static void read(const auto& value) {
      static_cast<void>(twin_of(&value).variable(at()).load());
    }
    static void write(const auto& value) { twin_of(&value).variable(at()).store(1); }
  };

  // The hashes of the threads' names collide, so that they race for the same links.
  std::uint32_t number_of(std::uint64_t name) {
    return list_
        .find_or_add(
            name < names_at_first ? name : 0, [name](std::uint64_t known) { return known == name; },
            [name] { return std::optional(name); }, memory_)
        .value();
  }

  void add(unsigned adder) {
    Writer writer((*rings_)[adder]);
    for (const std::uint64_t name : wanted.at(adder)) {
      const std::uint32_t number = number_of(name);
      wait_for_room(writer, 1);
      writer.push(number, 0);
    }
  }

  void look_up() {
    std::array readers{Reader((*rings_)[0]), Reader((*rings_)[1])};
    for (std::size_t turn = 0; turn < 4; ++turn) {
      Reader& reader = readers.at(turn % 2);
      while (reader.peek() == nullptr) {
        spin();
      }
      const std::uint64_t number = reader.peek()->payload(at()).load();
      last_numbers_.at(turn % 2) = number;
      require(list_[static_cast<std::uint32_t>(number)] == wanted.at(turn % 2).at(turn / 2),
              "a number gives its name");
      reader.pop();
    }
    require(last_numbers_[0] == last_numbers_[1], "one name has one number");
  }

  struct Rings : std::array<Ring, 2> {
    Rings() : array{Ring(2), Ring(2)} {}
  };

  std::array<Twin, 64> twins_;
  std::array<std::byte, 4096> bytes_{};
  std::pmr::monotonic_buffer_resource memory_{bytes_.data(), bytes_.size()};
  detail::InternTable<std::uint64_t, 64, 4, Memory> list_;
  std::array<std::uint64_t, 2> last_numbers_{};
  std::unique_ptr<Rings> rings_ = std::make_unique<Rings>();
};

}  // namespace tapeline::model_check
