// The XML form of NYSE's symbol file: a SymbolMap element for each symbol, with a child per field.

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/venues/pillar/symbol_list.hpp"

namespace tapeline::feeds::pillar {
namespace {

constexpr std::string_view entry_element = "SymbolMap";

class XmlReader {
 public:
  XmlReader(std::string_view text, SymbolList& list) noexcept : rest_(text), list_(&list) {}

  void read() {
    for (std::size_t tag = 0; (tag = rest_.find('<')) != std::string_view::npos;) {
      add_text(take(tag));
      if (rest_.starts_with("<!--")) {
        take_between("<!--", "-->");
      } else if (rest_.starts_with("<![CDATA[")) {
        add_text(take_between("<![CDATA[", "]]>"));
      } else {
        read_tag(take_between("<", ">"));
      }
    }
    if (!open_.empty()) {
      list_->refuse(
          line_, fmt::format("the file is cut off inside the element {}", excerpt(open_.back())));
    }
  }

 private:
  std::string_view take(std::size_t size) noexcept {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    line_ += static_cast<std::uint64_t>(std::ranges::count(taken, '\n'));
    return taken;
  }

  std::string_view take_between(std::string_view opening, std::string_view closing) {
    take(opening.size());
    const std::size_t size = rest_.find(closing);
    if (size == std::string_view::npos) {
      list_->refuse(line_, "the file is cut off inside a tag");
    }
    return take(size + closing.size()).substr(0, size);
  }

  void read_tag(std::string_view tag) {
    if (tag.starts_with('?') || tag.starts_with('!') || tag.ends_with('/')) {
      return;
    }
    const bool closes = tag.starts_with('/');
    std::string_view name = tag.substr(closes ? 1 : 0);
    name = name.substr(0, name.find_first_of(" \t\r\n"));
    name.remove_prefix(name.find(':') + 1);
    if (closes) {
      close(name);
    } else {
      open(name);
    }
  }

  void open(std::string_view name) {
    field_.reset();
    if (name == entry_element) {
      fields_ = {};
      entry_line_ = line_;
    } else if (!open_.empty() && open_.back() == entry_element) {
      field_ = symbol_field_named(name);
    }
    if (field_ && !fields_[*field_].empty()) {
      list_->refuse(line_, fmt::format("one symbol has {} twice", excerpt(name)));
    }
    open_.push_back(name);
  }

  void close(std::string_view name) {
    if (open_.empty() || open_.back() != name) {
      list_->refuse(line_, fmt::format("the element {} is closed out of turn", excerpt(name)));
    }
    open_.pop_back();
    field_.reset();
    // The root may have the same name as its entries.
    if (name == entry_element && entry_line_ != 0) {
      SymbolEntry entry;
      std::ranges::transform(fields_, entry.begin(), [](std::string_view text) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
        return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
      });
      list_->add(entry, std::exchange(entry_line_, 0));
    }
  }

  void add_text(std::string_view text) {
    if (!field_) {
      return;
    }
    if (text.find('&') != std::string_view::npos) {
      list_->refuse(line_, fmt::format("{} has an escape, which no symbol needs", excerpt(text)));
    }
    fields_[*field_] += text;
  }

  std::string_view rest_;
  SymbolList* list_;
  std::uint64_t line_ = 1;
  std::vector<std::string_view> open_;
  std::array<std::string, SymbolField::count> fields_;
  std::optional<std::size_t> field_;  // The one that text now belongs to.
  std::uint64_t entry_line_ = 0;      // 0 outside an entry.
};

}  // namespace

void read_symbol_xml(std::string_view text, SymbolList& list) { XmlReader(text, list).read(); }

}  // namespace tapeline::feeds::pillar
