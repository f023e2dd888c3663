#include "engine/live/start_check.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include <tapeline/feeds/subscriber.hpp>

#include "engine/graph/record_context.hpp"
#include "engine/graph/trade_group.hpp"
#include "engine/inputs/inputs.hpp"
#include "engine/inputs/lots.hpp"
#include "engine/live/metrics_server.hpp"
#include "engine/plan/complete_plan.hpp"
#include "engine/plan/live_spec.hpp"
#include "feeds/io/files/links.hpp"
#include "feeds/io/input/catalogue.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/wire/live/udp_socket.hpp"

namespace tapeline::engine {
namespace {

/// Asks about `place`, and blames `name`.
void require_access(const std::string& place, int mode, const std::string& name) {
  if (::faccessat(AT_FDCWD, place.c_str(), mode, AT_EACCESS) != 0) {
    throw feeds::file_error(name, mode == R_OK ? "open" : "write", errno);
  }
}

/// What a run checks once it knows the formats of its inputs.
void check_formats(Plan plan) {
  Inputs inputs(plan);
  inputs.read_heads();
  complete_plan(plan, inputs);
  if (plan.records == Records::trades) {
    const NameTable names;
    static_cast<void>(TradeGroup(plan.job.group_by, names));
    static_cast<void>(trade_key_of(plan.job));
  }
  if (plan.job.lots) {
    feeds::RoundLots lots;
    find_round_lots(plan, inputs, lots);
  }
}

// A protocol reads the symbol file to advise on an input that names no venue. A run that has a
// venue would meet a damaged file only with its first packet.
void read_symbol_map(feeds::FeedOptions options) {
  options.venue.reset();
  for (const feeds::Protocol* const protocol : feeds::catalogue().protocols) {
    if (protocol->advise != nullptr) {
      static_cast<void>(protocol->advise(options));
    }
  }
}

bool has_publisher(const std::string& name) {
  try {
    return Subscriber::open(name, Subscriber::Start::now).has_value();
  } catch (const std::runtime_error& error) {
    throw feeds::FeedError(error.what());
  }
}

Diagnostic in_use(const std::string& what) {
  return ranked(Severity::warning,
                what + ": it is in use. The job can start only once its present user has ended.");
}

}  // namespace

bool StartCheck::probe_once(const std::string& subject, const std::function<void()>& probe) {
  const auto [entry, is_new] = has_passed_.try_emplace(subject, true);
  try {
    if (is_new) {
      probe();
    }
  } catch (const feeds::FeedError& error) {
    entry->second = false;
    findings_.push_back(ranked(Severity::error, error.diagnostic()));
  }
  return entry->second;
}

void StartCheck::claim(const std::string& address) {
  if (!claimed_.insert(address).second) {
    findings_.push_back(
        ranked(Severity::error, address + ": the job uses it twice. Give each use its own."));
  }
}

void StartCheck::check_inputs(const Plan& plan) {
  bool can_read_heads = true;
  for (const InputSpec& input : plan.inputs) {
    if (input.is_live()) {
      check_feed(input);
    } else if (input.path == "-" || !check_readable(input.path) || !input.size) {
      can_read_heads = false;
    }
    if (const std::optional<std::string>& path = input.feed.symbol_map) {
      probe_once("symbols " + *path, [&] { read_symbol_map(input.feed); });
    }
  }
  if (can_read_heads) {
    probe_once("formats " + plan.inputs.front().path, [&] { check_formats(plan); });
  }
}

void StartCheck::check_feed(const InputSpec& input) {
  if (input.nats) {
    check_access(input.nats->place.access);
    if (!input.nats->position_file.empty()) {
      check_writable(input.nats->position_file);
    }
  }
  if (input.udp) {
    for (const feeds::UdpEndpoint& line : input.udp->lines) {
      check_line(line);
    }
    const feeds::ServiceOptions& services = input.udp->services;
    for (const std::optional<feeds::Address>& server : {input.udp->recover, services.snapshot}) {
      if (server) {
        check_route({*server});
      }
    }
    for (const std::optional<feeds::UdpEndpoint>& group : {services.retransmit, services.refresh}) {
      if (group) {
        check_line(*group);
      }
    }
    if (services.login_file) {
      check_readable(*services.login_file);
    }
  }
}

void StartCheck::check_line(const feeds::UdpEndpoint& line) {
  probe_once("interface " + line.interface,
             [&] { static_cast<void>(feeds::UdpSocket(line).interface_index()); });
  // The feed's own port is left alone, since a handler may have it.
  feeds::Address host = line.address;
  host.port = 0;
  if (!host.is_multicast()) {
    if (line.address.port != 0) {
      claim("udp://" + line.address.text() +
            (line.interface.empty() ? "" : ",iface=" + line.interface));
    }
    probe_once("host " + host.text(), [&] {
      const feeds::UdpSocket socket(line);
      if (const feeds::SocketAddress any_port(host);
          ::bind(socket.get(), any_port.get(), any_port.size) != 0) {
        throw socket.error("listen");
      }
    });
  } else if (line.interface.empty() && host.is_ipv4()) {
    check_route(line);
  }
}

// Connecting a UDP socket looks up the route, and sends nothing.
void StartCheck::check_route(const feeds::UdpEndpoint& to) {
  probe_once("route " + to.address.text(), [&] { feeds::UdpSocket(to).connect(); });
}

void StartCheck::check_access(const feeds::nats::Access& access) {
  for (const std::string& path : {access.password_file, access.token_file, access.creds,
                                  access.nkey, access.ca, access.cert, access.key}) {
    if (!path.empty()) {
      check_readable(path);
    }
  }
}

void StartCheck::check_output(const OutputSpec& output) {
  if (output.nats) {
    check_access(output.nats->place.access);
  } else if (output.format == OutputFormat::shm) {
    claim(output.path);
    probe_once(output.path, [&] {
      require_access("/dev/shm", W_OK, "/dev/shm");
      if (has_publisher(shared_tape_name(output.path))) {
        findings_.push_back(in_use(output.path));
      }
    });
  } else {
    check_writable(output.path);
  }
}

void StartCheck::check_reports(const JobSettings& job) {
  if (job.stats) {
    check_writable(*job.stats);
  }
  if (job.metrics) {
    probe_once("metrics", [&] { check_metrics(*job.metrics); });
  }
}

// A socket that is bound with SO_REUSEADDR and never listens stands in no server's way.
void StartCheck::check_metrics(const std::string& text) {
  const feeds::Address address = feeds::resolve_address("<<metrics>>", text);
  const feeds::SocketAddress native(address);
  const feeds::Descriptor socket(::socket(native.get()->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int yes = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  if (::bind(socket.get(), native.get(), native.size) == 0) {
    return;
  }
  if (errno != EADDRINUSE) {
    throw cannot_serve_at(address);
  }
  findings_.push_back(in_use("<<metrics>> " + address.text()));
}

bool StartCheck::check_readable(const std::string& path) {
  return probe_once("read " + path, [&] { require_access(path, R_OK, path); });
}

void StartCheck::check_writable(const std::string& path) {
  if (path == "-" || path == "null:" || feeds::descriptor_named(path)) {
    return;
  }
  probe_once("write " + path, [&] {
    try {
      const std::filesystem::file_status status = std::filesystem::status(path);
      if (is_directory(status)) {
        throw feeds::file_error(path, "write", EISDIR);
      }
      if (std::filesystem::exists(status)) {
        require_access(path, W_OK, path);
      }
      // A file is replaced by a new one in its folder, and a device or a pipe is not.
      if (!is_other(status)) {
        require_access(feeds::follow_links(path).parent_path() / "", W_OK | X_OK, path);
      }
    } catch (const std::system_error& error) {
      throw feeds::file_error(path, "write", error.code().value());
    }
  });
}

}  // namespace tapeline::engine
