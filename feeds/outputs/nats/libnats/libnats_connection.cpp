#include "feeds/outputs/nats/libnats/libnats_connection.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include <tapeline/feeds/address.hpp>

#include "feeds/outputs/nats/broker.hpp"

namespace tapeline::feeds::nats {
namespace {

std::string from_environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// `server` is HOST:PORT. Any other name counts as remote, since it could resolve to anything.
bool is_loopback(const std::string& server) {
  if (const std::optional<Address> address = Address::parse(server)) {
    return address->is_ipv4() ? ((address->low >> 24U) & 0xffU) == 127
                              : address->high == 0 && address->low == 1;
  }
  return server.starts_with("localhost:");
}

class Dialler {
 public:
  explicit Dialler(const Place& place) : place_(&place) {
    require(natsOptions_Create(Into(options_).get()));
  }

  Connection dial() {
    set_servers();
    set_identity();
    set_tls();
    Connection connection;
    const natsStatus status = natsConnection_Connect(Into(connection).get(), options_.get());
    if (status != NATS_OK) {
      throw error_at(*place_, explain(status));
    }
    return connection;
  }

 private:
  void require(natsStatus status) const {
    if (status != NATS_OK) {
      throw error_at(*place_, fmt::format("libnats refuses its options: {}. Check them.",
                                          natsStatus_GetText(status)));
    }
  }

  void set_servers() {
    std::vector<std::string> urls;
    std::vector<const char*> views;
    urls.reserve(place_->servers.size());
    views.reserve(place_->servers.size());
    for (const std::string& server : place_->servers) {
      views.push_back(urls.emplace_back("nats://" + server).c_str());
    }
    natsOptions* const options = options_.get();
    require(natsOptions_SetServers(options, views.data(), static_cast<int>(views.size())));
    require(natsOptions_SetNoRandomize(options, true));
    require(natsOptions_SetName(options, "tapeline"));
    require(natsOptions_SetSendAsap(options, true));
    require(natsOptions_SetMaxReconnect(options, -1));
    require(natsOptions_SetReconnectWait(options, 100));
    // A server that hangs closes no socket, and would otherwise be kept for minutes.
    require(natsOptions_SetPingInterval(options, 2000));
    require(natsOptions_SetMaxPingsOut(options, 2));
    require(natsOptions_SetWriteDeadline(options, 5000));
    require(natsOptions_SetFailRequestsOnDisconnect(options, true));
    // Its own would print. The broker asks for the last error instead.
    require(natsOptions_SetErrorHandler(
        options, [](natsConnection*, natsSubscription*, natsStatus, void*) {}, nullptr));
  }

  // The path is not shown, in case the secret itself was given in its place.
  [[nodiscard]] std::string text_of(const std::string& path, std::string_view source) const {
    const Owned<std::FILE, close_file> file(std::fopen(path.c_str(), "re"));
    std::array<char, 16384> buffer{};
    std::string text(buffer.data(),
                     file ? std::fread(buffer.data(), 1, buffer.size(), file.get()) : 0);
    if (!file || std::ferror(file.get()) != 0) {
      throw error_at(*place_,
                     fmt::format("cannot read the file that {} names: {}. Check its path and "
                                 "permissions.",
                                 source, std::generic_category().message(errno)));
    }
    text.erase(text.find_last_not_of("\r\n") + 1);
    if (text.empty()) {
      throw error_at(*place_, fmt::format("the file that {} names is empty. Fill it in.", source));
    }
    return text;
  }
  static void close_file(std::FILE* file) noexcept { static_cast<void>(std::fclose(file)); }

  // Two sites may need two identities, so an option shuts out the environment's.
  void set_identity() {
    const Access& access = place_->access;
    const bool is_given = !(access.user + access.token_file + access.creds + access.nkey).empty() ||
                          !access.password_file.empty();
    const auto either = [is_given](const std::string& option, const char* variable) {
      return is_given ? option : from_environment(variable);
    };
    const bool has_password = !access.password_file.empty();
    const std::string user = has_password && access.user.empty() ? from_environment("NATS_USER")
                                                                 : either(access.user, "NATS_USER");
    if (const std::string creds = either(access.creds, "NATS_CREDS"); !creds.empty()) {
      set_creds(creds);
    } else if (const std::string nkey = either(access.nkey, "NATS_NKEY"); !nkey.empty()) {
      set_nkey(nkey);
    } else if (!user.empty()) {
      const std::string password = has_password ? text_of(access.password_file, "password_file=")
                                                : from_environment("NATS_PASSWORD");
      require(natsOptions_SetUserInfo(options_.get(), user.c_str(), password.c_str()));
      sends_secret_ = !password.empty();
    } else if (has_password) {
      throw error_at(*place_, "password_file= needs a user. Add user=, or set NATS_USER.");
    } else if (const std::string token = is_given ? text_of(access.token_file, "token_file=")
                                                  : from_environment("NATS_TOKEN");
               !token.empty()) {
      require(natsOptions_SetToken(options_.get(), token.c_str()));
      sends_secret_ = true;
    }
  }

  // Of any other file, the library would send the first line to the server.
  void set_creds(const std::string& path) {
    const std::string text = text_of(path, "creds= or NATS_CREDS");
    if (text.find("BEGIN NATS USER JWT") == std::string::npos ||
        text.find("BEGIN USER NKEY SEED") == std::string::npos) {
      throw error_at(*place_,
                     "the file that creds= or NATS_CREDS names lacks a user's JWT or seed. Give "
                     "one from nsc generate creds.");
    }
    require(natsOptions_SetUserCredentialsFromFiles(options_.get(), path.c_str(), nullptr));
  }

  void set_nkey(const std::string& path) {
    constexpr std::size_t public_key_size = 56;
    const std::string text = text_of(path, "nkey= or NATS_NKEY");
    const std::size_t line_end = text.find("\nU");
    if (!text.starts_with("SU") || line_end == std::string::npos) {
      throw error_at(*place_,
                     "the file that nkey= or NATS_NKEY names must have a user's seed and then its "
                     "public key, a line each. Give one from nk -gen user -pubout.");
    }
    require(natsOptions_SetNKeyFromSeed(
        options_.get(), text.substr(line_end + 1, public_key_size).c_str(), path.c_str()));
  }

  void set_tls() {
    const Access& access = place_->access;
    const auto either = [](const std::string& option, const char* variable) {
      return option.empty() ? from_environment(variable) : option;
    };
    const std::string ca = either(access.ca, "NATS_CA");
    const std::string cert = either(access.cert, "NATS_CERT");
    const std::string key = either(access.key, "NATS_KEY");
    if (cert.empty() != key.empty()) {
      throw error_at(*place_,
                     "a client certificate needs both cert= and key=, or NATS_CERT and NATS_KEY. "
                     "Give the other.");
    }
    if (access.tls.value_or(false) || !ca.empty() || !cert.empty()) {
      require(natsOptions_SetSecure(options_.get(), true));
    } else if (sends_secret_ && !access.tls.has_value()) {
      protect_secret();
    }
    if (!ca.empty() &&
        natsOptions_LoadCATrustedCertificates(options_.get(), ca.c_str()) != NATS_OK) {
      throw error_at(*place_,
                     "no certificate can be read from the file that ca= or NATS_CA names. Give the "
                     "path of a PEM file.");
    }
    if (!cert.empty() &&
        natsOptions_LoadCertificatesChain(options_.get(), cert.c_str(), key.c_str()) != NATS_OK) {
      throw error_at(*place_,
                     "the client's certificate and key cannot be read, or are no pair. Give cert= "
                     "and key= the paths of PEM files.");
    }
  }

  void protect_secret() {
    is_tls_implied_ = !std::ranges::all_of(place_->servers, is_loopback);
    // A server on this host may name others of its cluster, to which a failover would send it.
    require(is_tls_implied_ ? natsOptions_SetSecure(options_.get(), true)
                            : natsOptions_SetIgnoreDiscoveredServers(options_.get(), true));
  }

  [[nodiscard]] std::string explain(natsStatus status) const {
    const std::string cause = last_failure(status);
    if (status == NATS_CONNECTION_AUTH_FAILED || cause.find("uthorization") != std::string::npos) {
      return fmt::format(
          "the server refused the credentials, or wants some: {}. Check user= and password_file=, "
          "token_file=, creds= or nkey=, or the NATS_ variables for them.",
          cause);
    }
    if (status == NATS_SECURE_CONNECTION_WANTED && is_tls_implied_) {
      return "the server has no TLS, and a password or token goes to another host only over TLS. "
             "Turn it on there, or add ,tls=false to send the secret in the clear.";
    }
    if (status == NATS_SECURE_CONNECTION_WANTED) {
      return "TLS was asked for, and the server has none. Turn it on there, or leave out tls=, ca= "
             "and cert=.";
    }
    if (status == NATS_SSL_ERROR || status == NATS_SECURE_CONNECTION_REQUIRED) {
      return fmt::format(
          "TLS failed: {}. Check that ca= signed the server's certificate, that it names this "
          "host, and whether the server wants cert= and key=.",
          cause);
    }
    // Under TLS 1.3 a certificate is refused only after the handshake, by hanging up.
    if (cause.find("'PONG'") != std::string::npos) {
      return "the server hung up while it was being greeted. If it checks clients' certificates, "
             "give cert= and key=. Otherwise see its log.";
    }
    return fmt::format(
        "cannot connect: {}. Check the host and port, and that nats-server is running there.",
        cause);
  }

  const Place* place_;
  Owned<natsOptions, natsOptions_Destroy> options_;
  bool sends_secret_ = false;
  bool is_tls_implied_ = false;
};

}  // namespace

Connection open_connection(const Place& place) { return Dialler(place).dial(); }

std::string last_failure(natsStatus status) {
  natsStatus last = NATS_OK;
  const char* const words = nats_GetLastError(&last);
  const std::string_view text =
      words != nullptr && last == status ? words : natsStatus_GetText(status);
  const std::size_t place_end = text.starts_with('(') ? text.find("): ") : std::string_view::npos;
  return std::string(place_end == std::string_view::npos ? text : text.substr(place_end + 3));
}

}  // namespace tapeline::feeds::nats
