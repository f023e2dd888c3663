#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "feeds/io/bytes/digest.hpp"
#include "feeds/outputs/tables/text_writer.hpp"

namespace tapeline::feeds {

struct DiskFull : std::runtime_error {
  DiskFull() : std::runtime_error("the disk is full") {}
};

/// A text writer that writes to a string.
struct MemoryTable {
  class Bytes final : public ByteSink {
   public:
    explicit Bytes(MemoryTable& table) noexcept : table_(&table) {}

    void write(std::string_view bytes) override {
      if (table_->full) {
        throw DiskFull();
      }
      table_->text += bytes;
      ++table_->writes;
    }
    void finish() override { table_->finished = true; }
    void stage(feeds::Commit& /*commit*/) override { table_->committed = true; }
    [[nodiscard]] bool is_private() const noexcept override { return table_->is_private; }
    void rewind() override { table_->text.clear(); }

   private:
    MemoryTable* table_;
  };

  explicit MemoryTable(TableStyle style = {})
      : owned(make_text_writer(std::make_unique<Bytes>(*this), style, &digest)) {}
  MemoryTable(const MemoryTable&) = delete;
  MemoryTable& operator=(const MemoryTable&) = delete;
  ~MemoryTable() = default;

  bool is_private = false;
  bool full = false;

  std::string text;
  std::size_t writes = 0;
  bool finished = false;
  bool committed = false;
  Digest digest;
  std::unique_ptr<RecordWriter> owned;
  RecordWriter& writer() { return *owned; }  // NOLINT(*-const): it changes the table
};

}  // namespace tapeline::feeds
