#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "model_check/order_sites.hpp"

namespace tapeline::model_check {

/// A memory order other than relaxed in the header's text, and the lines of its statement.
struct WrittenOrder {
  std::uint32_t first_line;
  std::uint32_t last_line;
};

inline std::vector<WrittenOrder> written_orders(const std::filesystem::path& path) {
  std::vector<WrittenOrder> orders;
  std::ifstream header(path);
  std::uint32_t number = 0;
  std::uint32_t first_line = 1;
  std::size_t in_statement = 0;
  for (std::string line; std::getline(header, line);) {
    ++number;
    const std::string code = line.substr(0, line.find("//"));
    for (const char* order : {"consume", "acquire", "release", "acq_rel", "seq_cst"}) {
      for (const std::string prefix : {"memory_order_", "memory_order::"}) {
        for (auto found = code.find(prefix + order); found != std::string::npos;
             found = code.find(prefix + order, found + 1)) {
          ++in_statement;
        }
      }
    }
    if (code.find_first_of(";{") != std::string::npos) {
      orders.insert(orders.end(), in_statement, {first_line, number});
      in_statement = 0;
      first_line = number + 1;
    }
  }
  return orders;
}

inline void expect_every_order_reached(const std::filesystem::path& header,
                                       std::vector<OrderSite> reached) {
  std::erase_if(reached, [&header](const OrderSite& site) {
    return std::filesystem::path(site.file).filename() != header.filename();
  });
  const std::vector<WrittenOrder> written = written_orders(header);
  ASSERT_FALSE(written.empty()) << "no memory order found in " << header;
  ASSERT_EQ(reached.size(), written.size())
      << "every ordered access must go through the Memory policy, and some scenario must run it";
  for (std::size_t i = 0; i < written.size(); ++i) {
    EXPECT_GE(reached[i].line, written[i].first_line);
    EXPECT_LE(reached[i].line, written[i].last_line);
  }
}

}  // namespace tapeline::model_check
