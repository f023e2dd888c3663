#pragma once

// The nodes between a job's operators: copies for second readers, splits, and rejoins.

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "engine/graph/record_context.hpp"
#include "engine/wiring/wiring.hpp"

namespace tapeline::engine {

/// A stream of trades or of rows, and an operator whose thread its helpers can run on.
struct AnyStream {
  std::tuple<Stream<Trade>, Stream<feeds::Row>> streams{};
  std::string home{};

  template <class T>
  [[nodiscard]] static AnyStream of(Stream<T> stream, std::string home) {
    AnyStream any{{}, std::move(home)};
    std::get<Stream<T>>(any.streams) = stream;
    return any;
  }
  template <class T>
  [[nodiscard]] Stream<T> as() const noexcept {
    return std::get<Stream<T>>(streams);
  }
};

template <class T>
[[nodiscard]] std::vector<Stream<T>> streams_of(const std::vector<AnyStream>& any) {
  std::vector<Stream<T>> streams(any.size());
  std::ranges::transform(any, streams.begin(), &AnyStream::as<T>);
  return streams;
}

/// Throws UsageError if the user's factory gives nothing.
template <class Node>
[[nodiscard]] std::unique_ptr<Node> made_by(const OwnNode<Node>& own, const NameTable& names) {
  std::unique_ptr<Node> node = own.make ? own.make(names) : nullptr;
  if (!node) {
    throw UsageError("the factory of '" + own.name + "' made nothing. Return a node from it.");
  }
  return node;
}

/// Calls `action` with the type that such records travel as.
auto with_type(Content content, const auto& action) {
  return content == Content::trades ? action.template operator()<Trade>()
                                    : action.template operator()<feeds::Row>();
}

/// The nodes whose counters make up each ledger. The vectors are by stage.
struct NodeNames {
  /// A sink's node, and the one that drops in front of it if there is one.
  struct Branch {
    std::string sink;
    std::string backlog{};
    std::string output{};  ///< What it writes, if that is one thing.
  };

  struct Operator {
    std::vector<std::string> own{};
    /// That puts a source's inputs in order.
    std::string inner_merge{};
    /// That leaves out the copies among a source's or a merge's trades.
    std::string deduplicator{};
    std::string consolidator{};
    /// That holds its trades until their busts are known.
    std::string hindsight{};
    /// Whose rejections count as this operator's.
    std::string split{};
    bool split_has_error_port = false;
    /// Of a sink: by channel, each of the nodes that it is made of.
    std::vector<std::vector<Branch>> branches{};
  };

  std::vector<Operator> operators{};
  std::vector<std::string> copiers{};           ///< Not of rejected records.
  std::map<std::string, std::string> titles{};  ///< What `top` calls some nodes.
};

class Plumbing {
 public:
  /// Stands for the channel of what a dispatcher rejects.
  static constexpr std::size_t no_channel = ~std::size_t{0};

  /// All must outlive it.
  Plumbing(const Wiring& wiring, Graph& graph, NodeNames& names) noexcept
      : wiring_(&wiring), graph_(&graph), names_(&names) {}

  /// Such as `keep[3]`.
  [[nodiscard]] std::string name_of(const Stage& stage, std::size_t channel) const;
  /// A new name, such as `keep[:copy 7]`. `top` leaves most such nodes out.
  [[nodiscard]] std::string helper_name(const Stage& stage, std::string_view role);
  /// The same for a node that users know by its role. In a chain it is that alone, as in `publish`.
  [[nodiscard]] std::string role_name(const Stage& stage, std::string_view role);

  /// Keeps a stage's output, or its error port, for all who read it.
  void offer(std::size_t stage, bool errors, std::size_t channel, const AnyStream& stream);
  /// What was offered to `reader`, merged back if it leaves a region.
  [[nodiscard]] std::vector<AnyStream> take_inputs(const Stage& reader, std::size_t channel);
  [[nodiscard]] AnyStream take_input(const Stage& reader, std::size_t channel,
                                     const std::vector<Link>& links);

  /// The operator that feeds a split.
  void set_home(std::size_t split, std::string home) { homes_[split] = std::move(home); }
  /// One for each link from outside the stage's region.
  [[nodiscard]] std::size_t outside_readers(std::size_t stage, bool errors) const;

 private:
  [[nodiscard]] AnyStream take(const Link& link, std::size_t channel);
  [[nodiscard]] AnyStream rejoin(const Stage& reader, const std::vector<Link>& links);
  [[nodiscard]] bool aggregates(const Stage& stage) const;

  const Wiring* wiring_;
  Graph* graph_;
  NodeNames* names_;
  std::map<std::tuple<std::size_t, bool, std::size_t>, std::vector<AnyStream>> offers_;
  std::map<std::size_t, std::string> homes_;
  std::size_t helpers_ = 0;
  std::set<std::string> roles_;
};

}  // namespace tapeline::engine
