// The file is a count of writes, which is odd during one, a number of words, and those words. They
// hold texts that each end in a null: the process, the uptime, and four for each sample.

#include "engine/live/snapshot_file.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <thread>

#include <fmt/core.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::engine {
namespace {

constexpr std::size_t file_size = std::size_t{64} << 20U;  // It is taken as it is needed.
constexpr std::size_t header_words = 2;

std::string prefix() { return fmt::format("tapeline.counters-1.{}.", ::geteuid()); }

std::span<std::uint64_t> words_of(const feeds::SharedFile& file) {
  return {reinterpret_cast<std::uint64_t*>(file.bytes().data()),
          file.bytes().size() / sizeof(std::uint64_t)};
}

Snapshot parse(const std::string& job, std::string_view text) {
  const auto take = [&text] {
    const std::string field(text.substr(0, text.find('\0')));
    text.remove_prefix(std::min(field.size() + 1, text.size()));
    return field;
  };
  const auto take_number = [&take] { return std::strtoll(take().c_str(), nullptr, 10); };
  Snapshot snapshot{job, take_number(), std::chrono::nanoseconds(take_number())};
  while (!text.empty() && text.front() != '\0') {
    snapshot.samples.push_back({take(), take(), take(), take_number()});
  }
  return snapshot;
}

}  // namespace

SnapshotFile::SnapshotFile(const std::string& name) {
  for (int number = 1; !file_; ++number) {
    name_ = number == 1 ? name : fmt::format("{}_{}", name, number);
    file_ = feeds::SharedFile::create(prefix() + name_, file_size);
  }
  write({});
}

void SnapshotFile::write(const Snapshot& snapshot) {
  std::string text = fmt::format("{1}{0}{2}{0}", '\0', ::getpid(), snapshot.uptime.count());
  for (const Sample& sample : snapshot.samples) {
    if (text.size() < file_size / 2) {
      text += fmt::format("{1}{0}{2}{0}{3}{0}{4}{0}", '\0', sample.kind, sample.subject,
                          sample.name, sample.value);
    }
  }
  std::vector<std::uint64_t> body((text.size() / sizeof(std::uint64_t)) + 1);
  std::memcpy(body.data(), text.data(), text.size());
  if (const std::size_t size = (header_words + body.size()) * sizeof(std::uint64_t);
      size > reserved_) {
    file_->reserve(size);
    reserved_ = size;
  }
  const std::span<std::uint64_t> words = words_of(*file_);
  std::atomic_ref(words[0]).fetch_add(1);
  std::atomic_ref(words[1]).store(body.size(), std::memory_order_release);
  for (std::size_t word = 0; word < body.size(); ++word) {
    std::atomic_ref(words[header_words + word]).store(body[word], std::memory_order_release);
  }
  std::atomic_ref(words[0]).fetch_add(1);
}

std::vector<std::string> watchable_jobs() { return feeds::SharedFile::names_after(prefix()); }

std::optional<Snapshot> read_snapshot(const std::string& job) {
  const auto file = feeds::SharedFile::open(prefix() + job);
  for (int tries = 0; file && file->bytes().size() == file_size && tries < 1000; ++tries) {
    const std::span<std::uint64_t> words = words_of(*file);
    const std::uint64_t writes = std::atomic_ref(words[0]).load();
    std::vector<std::uint64_t> body(
        std::min<std::size_t>(std::atomic_ref(words[1]).load(), words.size() - header_words));
    for (std::size_t word = 0; word < body.size(); ++word) {
      body[word] = std::atomic_ref(words[header_words + word]).load();
    }
    if (writes % 2 == 0 && writes > 0 && std::atomic_ref(words[0]).load() == writes) {
      std::string text(body.size() * sizeof(std::uint64_t), '\0');
      std::memcpy(text.data(), body.data(), text.size());
      return parse(job, text);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return std::nullopt;
}

}  // namespace tapeline::engine
