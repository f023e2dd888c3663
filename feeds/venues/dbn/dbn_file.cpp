// Databento's DBN: metadata and then records. Files that were joined repeat the two, and a fragment
// has only records.

#include <memory>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/venues/dbn/framing.hpp"
#include "feeds/venues/dbn/metadata.hpp"
#include "feeds/venues/dbn/record_decoder.hpp"
#include "feeds/venues/dbn/venue.hpp"

namespace tapeline::feeds {
namespace dbn {
namespace {

/// DBN's forerunner keeps its metadata in a zstd frame of the kind that is skipped.
Likeness likeness_to_dbz(std::string_view head) noexcept {
  constexpr std::size_t name_at = 8;
  const Likeness frame = likeness_to("\x50\x2a\x4d\x18", head);
  if (frame != Likeness::yes) {
    return frame;
  }
  return head.size() < name_at ? Likeness::needs_more : likeness_to("DBZ", head.substr(name_at));
}

class DbnFile final : public BinaryFeed {
 public:
  explicit DbnFile(const FileSetup& setup) : BinaryFeed(setup), records_(outlet()) {}

 private:
  std::size_t decode(std::string_view bytes, std::uint64_t offset) override {
    return decode_all(bytes, offset, /*ended=*/false);
  }

  void finish(std::string_view rest, std::uint64_t offset) override {
    const std::size_t used = decode_all(rest, offset, /*ended=*/true);
    if (damaged_at_ == 0) {
      throw FeedError(
          input().name,
          "it has neither DBN's metadata nor any of its records. Check the file, or feed=.");
    }
    if (damaged_at_) {
      report_damage(offset + used, "the end");
    } else if (metadata_) {
      input().findings.cut_off(metadata_->offset(), "metadata");
    } else if (used < rest.size()) {
      input().findings.cut_off(offset + used, "record");
    }
    records_.finish();
  }

  std::size_t decode_all(std::string_view bytes, std::uint64_t offset, bool ended) {
    if (offset == 0 && likeness_to_dbz(bytes) == Likeness::yes) {
      throw FeedError(input().name,
                      "this is DBZ, which Databento has replaced with DBN. Convert it with "
                      "Databento's dbn program, or download it again.");
    }
    std::size_t used = 0;
    while (const std::size_t size = step(bytes.substr(used), offset + used, ended)) {
      used += size;
    }
    return used;
  }

  /// Returns 0 only if it needs more bytes.
  std::size_t step(std::string_view bytes, std::uint64_t offset, bool ended) {
    if (metadata_) {
      return read_metadata(bytes);
    }
    if (damaged_at_) {
      const std::size_t skipped = framing_.search(bytes, ended);
      if (skipped > 0 || !Framing::can_tell(bytes, ended)) {
        return skipped;
      }
      report_damage(offset, "the next whole record");
    }
    if (const std::size_t used = decode_usual(bytes, offset)) {
      return used;
    }
    const Piece piece = framing_.next(bytes, ended);
    switch (piece.kind) {
      case Piece::Kind::record:
        records_.decode({bytes.substr(0, piece.size)}, offset);
        break;
      case Piece::Kind::metadata:
        metadata_.emplace(input(), offset, outlet().schema().needs_books());
        return read_metadata(bytes);
      case Piece::Kind::damage:
        damaged_at_ = offset;
        break;
      case Piece::Kind::incomplete:
        break;
    }
    return piece.size;
  }

  std::size_t decode_usual(std::string_view bytes, std::uint64_t offset) {
    std::size_t used = 0;
    while (const std::size_t length = framing_.usual_record(bytes)) {
      records_.decode({bytes.substr(0, length)}, offset + used);
      bytes.remove_prefix(length);
      used += length;
    }
    return used;
  }

  std::size_t read_metadata(std::string_view bytes) {
    const std::size_t used = metadata_->read(bytes);
    if (metadata_->done()) {
      const Encoding encoding = metadata_->encoding();
      framing_ = Framing(encoding);
      records_.begin_stream(encoding, std::move(*metadata_).symbols());
      metadata_.reset();
    }
    return used;
  }

  [[gnu::cold]] void report_damage(std::uint64_t end, std::string_view what_follows) {
    input().findings.loss(
        at_byte(*damaged_at_),
        fmt::format("the length of this record is corrupt, so the {} bytes from here to {} are "
                    "lost. Get the file again, or pass <<allow-loss>>.",
                    end - *damaged_at_, what_follows));
    outlet().flag_gap();
    damaged_at_.reset();
  }

  Framing framing_;
  RecordDecoder records_;
  std::optional<MetadataReader> metadata_;
  std::optional<std::uint64_t> damaged_at_;  // While the next record is being looked for.
};

// Later versions and DBZ are claimed too, so that the user is told what they are.
Likeness recognise(std::string_view head, bool ended) {
  Likeness likeness = likeness_to(magic, head);
  if (likeness == Likeness::no) {
    likeness = likeness_to_dbz(head);
  } else if (head.size() <= magic.size()) {
    likeness = Likeness::needs_more;
  } else {
    const auto version = wire::little<std::uint8_t>(head, magic.size());
    const bool is_text = version >= ' ' || version == '\t' || version == '\n' || version == '\r';
    likeness = is_text ? Likeness::no : Likeness::yes;
  }
  return ended && likeness == Likeness::needs_more ? Likeness::no : likeness;
}

std::unique_ptr<InputReader<Trade>> open(const FileSetup& setup) {
  return std::make_unique<DbnFile>(setup);
}

}  // namespace
}  // namespace dbn

const FileFormat dbn_file{"dbn", "Databento DBN file", dbn::recognise, dbn::open};

}  // namespace tapeline::feeds
