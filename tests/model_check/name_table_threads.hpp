#pragma once

// Two threads add names as NameTable does, and send their numbers through real rings to a third,
// which looks them up with no lock. The list grows by a segment meanwhile.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <memory_resource>

#include "core/src/stable_list.hpp"
#include "model_check/ring_threads.hpp"
#include "model_check/search.hpp"

namespace tapeline::model_check {

class SharedNames : public rl::test_suite<SharedNames, 3> {
 public:
  static inline bool adders_lock = true;

  void before() {
    current = this;
    while (size_ < names_at_first) {
      list_.append(size_++, 0, memory_);
    }
  }
  void thread(unsigned index) { index < rings_->size() ? add(index) : look_up(); }

 private:
  static constexpr std::size_t names_at_first = 15;  // A first segment holds 16.
  /// The second of each is the other's too, so that one finds what the other added.
  static constexpr std::array<std::array<std::uint64_t, 2>, 2> wanted{{{100, 300}, {200, 300}}};
  static inline SharedNames* current = nullptr;

  /// Repeats each access on a variable of Relacy's, which reports those that nothing orders.
  struct Watcher {
    static void read(const auto& value) {
      static_cast<void>(twin_of(static_cast<const void*>(&value))(at()).load());
    }
    static void write(const auto& value) {
      twin_of(static_cast<const void*>(&value))(at()).store(1);
    }
  };
  struct Twin {
    const void* address = nullptr;
    rl::var<int> variable{0};
  };
  static rl::var<int>& twin_of(const void* address) {
    Twin& twin = *std::ranges::find_if(current->twins_, [address](const Twin& one) {
      return one.address == address || one.address == nullptr;
    });
    twin.address = address;
    return twin.variable;
  }

  void add(unsigned adder) {
    Writer writer((*rings_)[adder]);
    for (const std::uint64_t name : wanted.at(adder)) {
      if (adders_lock) {
        mutex_.lock(at());
      }
      std::size_t number = names_at_first;
      while (number < size_ && list_[number] != name) {
        ++number;
      }
      if (number == size_) {
        list_.append(size_++, name, memory_);
      }
      if (adders_lock) {
        mutex_.unlock(at());
      }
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
      require(list_[number] == wanted.at(turn % 2).at(turn / 2), "a number gives its name");
      reader.pop();
    }
  }

  struct Rings : std::array<Ring, 2> {
    Rings() : array{Ring(2), Ring(2)} {}
  };

  std::array<Twin, 32> twins_;
  std::array<std::byte, 1024> bytes_{};
  std::pmr::monotonic_buffer_resource memory_{bytes_.data(), bytes_.size()};
  detail::StableList<std::uint64_t, 64, Watcher> list_;
  std::size_t size_ = 0;
  rl::mutex mutex_;
  std::unique_ptr<Rings> rings_ = std::make_unique<Rings>();
};

}  // namespace tapeline::model_check
