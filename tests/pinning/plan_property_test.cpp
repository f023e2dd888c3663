// The rules of fusion and placement, written a second time, pair by pair.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <tapeline/pinning/machine.hpp>

#include "pinning/random_job.hpp"

namespace tapeline::test {
namespace {

using Operators = std::vector<const Described*>;

bool overlap(const std::set<std::string>& a, const std::set<std::string>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}
bool must_share(const Described& a, const Described& b) {
  return overlap(a.colocate, b.colocate) || (a.cpu && a.cpu == b.cpu);
}
bool must_not_share(const Described& a, const Described& b) {
  return overlap(a.exlocate, b.exlocate) || a.isolate || b.isolate ||
         (a.cpu && b.cpu && a.cpu != b.cpu);
}

void for_each_pair(std::size_t count, const auto& visit) {
  for (std::size_t first = 0; first < count; ++first) {
    for (std::size_t second = first + 1; second < count; ++second) {
      visit(first, second);
    }
  }
}

/// For each operator, a number that it shares with all that must be with it.
std::vector<std::size_t> sets_of(const Operators& all) {
  std::vector<std::size_t> sets(all.size());
  std::ranges::generate(sets, [next = std::size_t{0}]() mutable { return next++; });
  for_each_pair(all.size(), [&](std::size_t a, std::size_t b) {
    if (sets[a] != sets[b] && must_share(*all[a], *all[b])) {
      std::ranges::replace(sets, std::size_t{sets[b]}, std::size_t{sets[a]});
    }
  });
  return sets;
}

// If a set that must be together has no objection within it, an element for each set is a plan.
bool is_contradictory(const Operators& all) {
  const std::vector<std::size_t> sets = sets_of(all);
  bool found = false;
  for_each_pair(all.size(), [&](std::size_t a, std::size_t b) {
    found = found || (sets[a] == sets[b] && must_not_share(*all[a], *all[b]));
  });
  return found;
}

void check_refusal(const RandomJob& job, const ConstraintError& error) {
  Operators named;
  for (const std::string& name : error.nodes()) {
    named.push_back(&job.operators.at(name));
    EXPECT_NE(std::string(error.what()).find("'" + name + "'"), std::string::npos);
  }
  EXPECT_TRUE(is_contradictory(named)) << error.what();
  for (const Described* const spared : named) {
    Operators fewer = named;
    std::erase(fewer, spared);
    EXPECT_FALSE(is_contradictory(fewer)) << error.what();
  }
}

class PlanCheck {
 public:
  PlanCheck(const RandomJob& job, const GraphPlan& plan) : job_(&job), plan_(&plan) {
    std::set<std::string> seen;
    for (std::size_t element = 0; element < plan.elements.size(); ++element) {
      EXPECT_FALSE(plan.elements[element].operators.empty());
      for (const std::string& name : plan.elements[element].operators) {
        EXPECT_TRUE(seen.insert(name).second) << name;
        all_.push_back(&job.operators.at(name));
        element_of_.push_back(element);
      }
    }
    EXPECT_EQ(seen.size(), job.operators.size());
    sets_ = sets_of(all_);
  }

  void check_fusion() const {
    const FusionOptions& fusion = job_->options.fusion;
    for_each_pair(all_.size(), [&](std::size_t a, std::size_t b) {
      const bool share = element_of_[a] == element_of_[b];
      EXPECT_FALSE(share ? must_not_share(*all_[a], *all_[b]) : sets_[a] == sets_[b]);
      if (share && sets_[a] != sets_[b]) {
        EXPECT_NE(fusion.scheme, FusionScheme::legacy);
        EXPECT_TRUE(type_allows(a, b));
      }
    });
  }

  // More elements than were asked for are right only if no two of them could be one.
  void check_count() const {
    const std::size_t made = plan_->elements.size();
    const std::size_t wanted =
        std::min(job_->options.fusion.elements, std::set(sets_.begin(), sets_.end()).size());
    EXPECT_GE(made, wanted);
    if (made > wanted) {
      std::set<std::pair<std::size_t, std::size_t>> kept_apart;
      for_each_pair(all_.size(), [&](std::size_t a, std::size_t b) {
        if (element_of_[a] != element_of_[b] &&
            (must_not_share(*all_[a], *all_[b]) || !type_allows(a, b))) {
          kept_apart.emplace(element_of_[a], element_of_[b]);
        }
      });
      EXPECT_EQ(kept_apart.size(), made * (made - 1) / 2);
    }
  }

  void check_placement(const Machine& machine) const {
    std::vector<bool> is_hot(plan_->elements.size());
    std::set<unsigned> named;
    for (std::size_t index = 0; index < all_.size(); ++index) {
      is_hot[element_of_[index]] = is_hot[element_of_[index]] || !all_[index]->cold;
      if (const std::optional<unsigned> cpu = all_[index]->cpu) {
        EXPECT_EQ(plan_->elements[element_of_[index]].cpu, cpu);
        named.insert(*cpu);
      }
    }
    std::set<unsigned> cpus;
    std::set<unsigned> cores;
    std::set<unsigned> named_cores;
    for (std::size_t element = 0; element < is_hot.size(); ++element) {
      if (const std::optional<unsigned> cpu = plan_->elements[element].cpu) {
        EXPECT_TRUE(is_hot[element]);
        EXPECT_TRUE(cpus.insert(*cpu).second);
        cores.insert(machine.cpu(*cpu).core);
      }
    }
    for (const unsigned cpu : named) {
      named_cores.insert(machine.cpu(cpu).core);
    }
    const auto hot = static_cast<std::size_t>(std::ranges::count(is_hot, true));
    EXPECT_EQ(cpus.size(), std::min(hot, machine.cpus.size()));
    EXPECT_EQ(cores.size(), std::min(named_cores.size() + hot - named.size(), machine.cores()));
    EXPECT_EQ(std::ranges::any_of(plan_->notes,
                                  [](const std::string& note) {
                                    return note.find("none of them spins") != std::string::npos;
                                  }),
              hot > machine.cpus.size());
    if (named.empty()) {
      check_nearness(machine, cpus);
    }
  }

 private:
  [[nodiscard]] bool is_a_mixed_set(std::size_t member) const {
    for (std::size_t other = 0; other < all_.size(); ++other) {
      if (other != member && sets_[other] == sets_[member] &&
          (all_[other]->channel.empty() || all_[other]->channel != all_[member]->channel)) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool type_allows(std::size_t a, std::size_t b) const {
    const FusionType type = job_->options.fusion.type;
    const std::string& first = all_[a]->channel;
    const std::string& second = all_[b]->channel;
    return type == FusionType::no_channel_influence ||
           ((first == second ||
             (type == FusionType::channel_exlocation && (first.empty() || second.empty()))) &&
            !is_a_mixed_set(a) && !is_a_mixed_set(b));
  }

  // If one L3 has a core for every element, none is elsewhere.
  static void check_nearness(const Machine& machine, const std::set<unsigned>& cpus) {
    std::map<unsigned, std::set<unsigned>> cores_by_cache;
    std::set<unsigned> used;
    for (const Cpu& cpu : machine.cpus) {
      cores_by_cache[cpu.l3].insert(cpu.core);
      if (cpus.contains(cpu.id)) {
        used.insert(cpu.l3);
      }
    }
    if (std::ranges::any_of(cores_by_cache, [&](const auto& cache) {
          return cache.second.size() >= cpus.size();
        })) {
      EXPECT_LE(used.size(), 1U);
    }
  }

  const RandomJob* job_;
  const GraphPlan* plan_;
  Operators all_;
  std::vector<std::size_t> element_of_;
  std::vector<std::size_t> sets_;
};

TEST(Plans, KeepEveryRuleAndAreRefusedOnlyForAContradiction) {
  std::size_t planned = 0;
  std::size_t refused = 0;
  std::size_t most_cores = 0;
  for (std::uint64_t seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const RandomJob job(seed);
    try {
      const GraphPlan plan = job.graph.plan(job.options, job.topology);
      const Machine machine = other_machine(job.topology).restricted_to(job.options.cpus);
      const PlanCheck check(job, plan);
      check.check_fusion();
      check.check_placement(machine);
      if (job.options.fusion.scheme == FusionScheme::manual) {
        check.check_count();
      }
      most_cores = std::max(most_cores, machine.cores());
      ++planned;
    } catch (const ConstraintError& error) {
      check_refusal(job, error);
      ++refused;
    }
  }
  EXPECT_GT(planned, 700U);
  EXPECT_GT(refused, 100U);
  EXPECT_EQ(most_cores, 128U);
}

}  // namespace
}  // namespace tapeline::test
