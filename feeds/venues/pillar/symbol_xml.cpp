// The XML form of NYSE's symbol file: a SymbolMap element for each symbol, with a child per field.

#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "feeds/io/input/feed_error.hpp"
#include "feeds/venues/pillar/symbol_list.hpp"

namespace tapeline::feeds::pillar {
namespace {

std::string_view local_name(const pugi::xml_node& node) {
  const std::string_view name = node.name();
  return name.substr(name.find(':') + 1);
}

bool is_symbol_map(const pugi::xml_node& node) { return local_name(node) == "SymbolMap"; }

class EntryWalker final : public pugi::xml_tree_walker {
 public:
  EntryWalker(std::string_view text, SymbolList& list) noexcept : text_(text), list_(&list) {}

  bool for_each(pugi::xml_node& node) override {
    // The root may have the same name as its entries.
    if (is_symbol_map(node) && node.find_child(is_symbol_map).empty()) {
      read_entry(node);
    }
    return true;
  }

  /// Each offset must be at least the one before.
  std::uint64_t line_at(std::ptrdiff_t offset) {
    const std::size_t end = std::clamp(static_cast<std::size_t>(offset), counted_, text_.size());
    line_ += static_cast<std::uint64_t>(
        std::ranges::count(text_.substr(counted_, end - counted_), '\n'));
    counted_ = end;
    return line_;
  }

 private:
  void read_entry(const pugi::xml_node& element) {
    const std::uint64_t line = line_at(element.offset_debug());
    std::array<std::string, SymbolField::count> fields;
    for (const pugi::xml_node& child : element.children()) {
      const std::optional<std::size_t> field = symbol_field_named(local_name(child));
      if (!field) {
        continue;
      }
      if (!fields[*field].empty()) {
        list_->refuse(line_at(child.offset_debug()),
                      fmt::format("one symbol has {} twice", excerpt(local_name(child))));
      }
      for (const pugi::xml_node& part : child.children()) {
        fields[*field] += part.value();
      }
    }
    SymbolEntry entry;
    std::ranges::copy(fields, entry.begin());
    list_->add(entry, line);
  }

  std::string_view text_;
  SymbolList* list_;
  std::size_t counted_ = 0;
  std::uint64_t line_ = 1;
};

}  // namespace

void read_symbol_xml(std::string_view text, SymbolList& list) {
  EntryWalker walker(text, list);
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata, pugi::encoding_utf8);
  if (parsed.status != pugi::status_ok) {
    list.refuse(walker.line_at(parsed.offset),
                fmt::format("the XML is damaged or cut off ({})", parsed.description()));
  }
  document.traverse(walker);
}

}  // namespace tapeline::feeds::pillar
