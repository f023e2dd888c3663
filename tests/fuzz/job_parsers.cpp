#include <algorithm>

#include <sys/mman.h>
#include <unistd.h>

#include <tapeline/engine/job.hpp>

#include "engine/outputs/output_spec.hpp"
#include "engine/plan/input_spec.hpp"
#include "feeds/io/files/descriptor.hpp"
#include "fuzz/parsers.hpp"

namespace tapeline::fuzz {

// A plan opens no input and no output.
void parse_job(std::string_view bytes, Lines& records) {
  const feeds::Descriptor file(::memfd_create("job", MFD_CLOEXEC));
  if (::write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
    throw std::runtime_error("the job cannot be put in memory");
  }
  const Job job = Job::from_file("/proc/self/fd/" + std::to_string(file.get()));
  for (const GraphPlan::Element& element : job.plan("pack:1 core:4 pu:1").elements) {
    std::ranges::copy(element.operators, std::back_inserter(records));
  }
}

void parse_argument(std::string_view bytes, Lines& records) {
  const std::string text(bytes);
  const auto attempt = [&](const auto& parse) {
    try {
      static_cast<void>(parse("--flag", text));
      records.emplace_back("taken");
    } catch (const UsageError& error) {
      records.emplace_back(error.what());
    }
  };
  attempt(engine::parse_duration);
  attempt(engine::parse_key_span);
  attempt(engine::parse_count);
  attempt(engine::parse_bytes);
  attempt(engine::parse_share);
  attempt(engine::parse_cpus);
  // A host's name would be looked up, and a pattern would search the disk.
  if (text.find("udp:") == std::string::npos && text.find_first_of("*?[") == std::string::npos &&
      text.find("stream=") == std::string::npos && text.find("line_b=") == std::string::npos &&
      text.find("recover=") == std::string::npos) {
    attempt(
        [](auto flag, const std::string& output) { return engine::parse_output(flag, output); });
    attempt([](auto /*flag*/, const std::string& input) { return engine::parse_input(input, {}); });
  }
}

}  // namespace tapeline::fuzz
