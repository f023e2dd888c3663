#include <bit>
#include <concepts>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tapeline/core/busts.hpp>

#include "amendments.hpp"

namespace tapeline {
namespace {

constexpr std::uint64_t stirred(std::uint64_t hash, std::integral auto value) noexcept {
  constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
  return (std::rotl(hash, 31) ^ static_cast<std::uint64_t>(value)) * golden_ratio;
}

struct RecordHash {
  std::size_t operator()(const Trade& trade) const noexcept {
    return stirred(
        stirred(stirred(stirred(trade.instrument, trade.ts_event), trade.trade_id), trade.price),
        trade.size);
  }
};

/// A Bloom filter with one probe. Few trades are busted, and it spares the others a search.
class HashFilter {
 public:
  void add(std::uint64_t hash) { bits_[hash >> shift] = true; }
  [[nodiscard]] bool may_have(std::uint64_t hash) const { return bits_[hash >> shift]; }

 private:
  static constexpr unsigned shift = 64 - 19;
  std::vector<bool> bits_ = std::vector<bool>(std::size_t{1} << (64 - shift));
};

/// The trades that amendments with one key may name.
struct Candidates {
  std::vector<Trade> printed;
  std::vector<std::optional<Trade>> standing;
};

}  // namespace

struct Busts::State {
  /// An amendment has the same one as any trade that it names.
  [[nodiscard]] std::uint64_t key_of(const Trade& trade) const noexcept {
    const std::uint64_t symbol = stirred(0, names->instrument(trade.instrument).symbol_hash);
    const std::uint64_t id = detail::id_of(trade);
    return id != 0 ? stirred(symbol, id) : stirred(stirred(symbol, trade.price), trade.size);
  }

  const NameTable* names;
  std::unordered_map<std::uint64_t, Candidates> candidates{};
  std::unordered_map<Trade, Outcome, RecordHash> outcomes{};
  HashFilter candidate_keys{};
  HashFilter outcome_keys{};
  std::size_t unmatched = 0;
};

Busts::Busts(const NameTable& names) : state_(std::make_unique<State>(State{&names})) {}

Busts::~Busts() = default;

void Busts::note(const Trade& record) {
  if (detail::is_amendment(record)) [[unlikely]] {
    const std::uint64_t key = state_->key_of(record);
    state_->candidates.try_emplace(key);
    state_->candidate_keys.add(key);
  }
}

bool Busts::needs_following() const noexcept { return !state_->candidates.empty(); }

void Busts::follow(const Trade& record) {
  if (!record.is_trade() || !state_->candidate_keys.may_have(state_->key_of(record))) [[likely]] {
    return;
  }
  const auto found = state_->candidates.find(state_->key_of(record));
  if (found == state_->candidates.end()) {
    return;
  }
  Candidates& candidates = found->second;
  if (detail::is_amendment(record)) {
    state_->unmatched +=
        detail::amend_latest(candidates.standing, record, *state_->names) ? 0U : 1U;
  } else {
    candidates.printed.push_back(record);
    candidates.standing.emplace_back(record);
  }
}

void Busts::settle() {
  auto& outcomes = state_->outcomes;
  for (const auto& [key, candidates] : std::exchange(state_->candidates, {})) {
    const auto& [printed, standing] = candidates;
    for (std::size_t place = 0; place < printed.size(); ++place) {
      if (standing[place] != printed[place]) {
        outcomes.try_emplace(printed[place], Outcome{outcomes.size()});
        state_->outcome_keys.add(RecordHash()(printed[place]));
      }
    }
    for (std::size_t place = 0; place < printed.size(); ++place) {
      if (const auto found = outcomes.find(printed[place]); found != outcomes.end()) {
        found->second.trades.push_back(standing[place]);
      }
    }
  }
}

const Busts::Outcome* Busts::outcome_of(const Trade& trade) const noexcept {
  if (!state_->outcome_keys.may_have(RecordHash()(trade))) [[likely]] {
    return nullptr;
  }
  const auto found = state_->outcomes.find(trade);
  return found == state_->outcomes.end() ? nullptr : &found->second;
}

std::size_t Busts::unmatched() const noexcept { return state_->unmatched; }

std::size_t Busts::outcomes() const noexcept { return state_->outcomes.size(); }

}  // namespace tapeline
