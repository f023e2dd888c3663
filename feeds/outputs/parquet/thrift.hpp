#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "feeds/outputs/parquet/encodings.hpp"

namespace tapeline::feeds::parquet {

/// Appends one structure in Thrift's compact protocol. Its fields must come in the order of their
/// ids, and no more than 15 apart, as Parquet's do.
class Thrift {
 public:
  enum class Type : std::uint8_t {
    yes = 1,
    no = 2,
    i8 = 3,
    i32 = 5,
    i64 = 6,
    binary = 8,
    list = 9,
    structure = 12,
  };

  /// `fill` is given a Thrift to add the fields to.
  static void append(std::string& out, const auto& fill) {
    Thrift fields(out);
    fill(fields);
    out += '\0';
  }
  /// These two are for the elements of a list.
  static void append_integer(std::string& out, auto value) {
    append_varint(out, zigzag(static_cast<std::int64_t>(value)));
  }
  static void append_binary(std::string& out, std::string_view bytes) {
    append_varint(out, bytes.size());
    out += bytes;
  }

  void boolean(int id, bool value) { begin(id, value ? Type::yes : Type::no); }
  void i8(int id, char value) { begin(id, Type::i8) += value; }
  void i32(int id, auto value) { append_integer(begin(id, Type::i32), value); }
  void i64(int id, auto value) { append_integer(begin(id, Type::i64), value); }
  void binary(int id, std::string_view bytes) { append_binary(begin(id, Type::binary), bytes); }
  void structure(int id, const auto& fill) { append(begin(id, Type::structure), fill); }
  /// A structure with no fields, as most members of Parquet's unions are.
  void tag(int id) { begin(id, Type::structure) += '\0'; }

  /// Returns where to append its elements.
  std::string& list(int id, Type type, std::size_t size) {
    constexpr std::size_t is_long = 15;
    begin(id, Type::list) += nibbles(size < is_long ? size : is_long, type);
    if (size >= is_long) {
      append_varint(*out_, size);
    }
    return *out_;
  }

 private:
  explicit Thrift(std::string& out) noexcept : out_(&out) {}

  [[nodiscard]] static char nibbles(std::size_t high, Type low) noexcept {
    return static_cast<char>((high << 4U) | static_cast<std::size_t>(low));
  }
  std::string& begin(int id, Type type) {
    return *out_ += nibbles(static_cast<std::size_t>(id - std::exchange(last_id_, id)), type);
  }

  std::string* out_;
  int last_id_ = 0;
};

}  // namespace tapeline::feeds::parquet
