#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

namespace tapeline::engine {

using Json = nlohmann::ordered_json;

/// A file's name need not be UTF-8.
inline std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json(nullptr);
}

}  // namespace tapeline::engine
