#include <algorithm>
#include <iterator>
#include <map>

#include <tapeline/core/tables/operations.hpp>

#include "core/src/tables/schemas.hpp"

namespace tapeline {
namespace detail {
namespace {

TableError lacks(const std::string& one, const Schema& schema, const std::string& column,
                 const std::string& other) {
  return TableError(one + " has no column '" + column + "', which " + other +
                    " has. Its columns are " + names_in(schema) + ". Rename, add or drop one.");
}

TableError differ(const Field& ours, const std::string& our_name, const Field& theirs,
                  const std::string& their_name) {
  const bool is_storage = ours.type.name == theirs.type.name;
  return TableError("column '" + ours.name + "' is " + theirs.type.name +
                    (is_storage ? ", stored in another way," : "") + " in " + their_name + " and " +
                    ours.type.name + " in " + our_name + ". Cast one of them.");
}

}  // namespace

std::string names_in(const Schema& schema) {
  std::string names;
  for (const Field& field : schema) {
    names.append(names.empty() ? "'" : ", '").append(field.name).append("'");
  }
  return names.empty() ? "none" : names;
}

std::vector<RowBatch> batches_in_order_of(const Schema& schema, const std::string& schema_name,
                                          const Table& table, const std::string& its_name) {
  if (table.schema() == schema) {
    return table.batches();
  }
  std::map<std::string_view, std::size_t> unmatched;
  for (const Field& field : table.schema()) {
    unmatched.emplace(field.name, unmatched.size());
  }
  std::vector<RowBatch> batches(table.batches().size());
  for (const Field& field : schema) {
    const auto match = unmatched.extract(field.name);
    if (match.empty()) {
      throw lacks(its_name, table.schema(), field.name, schema_name);
    }
    if (const Field& theirs = table.schema()[match.mapped()]; theirs != field) {
      throw differ(field, schema_name, theirs, its_name);
    }
    for (std::size_t index = 0; index < batches.size(); ++index) {
      batches[index].rows = table.batches()[index].rows;
      batches[index].columns.push_back(table.batches()[index].columns[match.mapped()]);
    }
  }
  if (!unmatched.empty()) {
    throw lacks(schema_name, schema, std::string(unmatched.begin()->first), its_name);
  }
  return batches;
}

}  // namespace detail

Table stack(const std::vector<const Table*>& tables) {
  const auto first = std::ranges::find_if(tables, [](const Table* one) { return one != nullptr; });
  if (first == tables.end()) {
    throw TableError("there is no table to stack. Give at least one that is not null.");
  }
  const Schema& schema = (*first)->schema();
  const std::string first_name =
      detail::table_name(static_cast<std::size_t>(first - tables.begin()));
  std::vector<RowBatch> batches;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    if (tables[index] != nullptr) {
      std::ranges::move(detail::batches_in_order_of(schema, first_name, *tables[index],
                                                    detail::table_name(index)),
                        std::back_inserter(batches));
    }
  }
  return Table(schema, std::move(batches));
}

}  // namespace tapeline
