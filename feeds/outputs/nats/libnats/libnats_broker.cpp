// Receipts and pulls use plain subscriptions. The library's own JetStream calls would hide which
// message a failure was of, and hold messages back to fill a pull.

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include <fmt/core.h>

#include "feeds/outputs/nats/broker.hpp"
#include "feeds/outputs/nats/libnats/libnats_connection.hpp"

namespace tapeline::feeds::nats {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;
using Message = Owned<natsMsg, natsMsg_Destroy>;
using StreamInfo = Owned<jsStreamInfo, jsStreamInfo_Destroy>;

constexpr milliseconds answer_time = 1500ms;
/// A cluster waits for seconds before it lists its streams without one that is down.
constexpr milliseconds listing_time = 5s;

/// The most that one pull asks for.
struct PullSize {
  /// A consumer's limits are 0 where it has none.
  void keep_within(const jsConsumerConfig& limits) noexcept {
    const auto lower = [](std::int64_t& value, std::int64_t limit) {
      value = limit > 0 ? std::min(value, limit) : value;
    };
    lower(messages, limits.MaxRequestBatch);
    lower(bytes, limits.MaxRequestMaxBytes);
    lower(expiry, limits.MaxRequestExpires);
  }

  std::int64_t messages = 1024;
  std::int64_t bytes = std::int64_t{8} << 20U;
  std::int64_t expiry = nanoseconds(500ms).count();
};

std::string_view header_of(const Message& message, const char* key) noexcept {
  const char* value = nullptr;
  return natsMsgHeader_Get(message.get(), key, &value) == NATS_OK ? value : "";
}

std::string_view bytes_of(const Message& message) noexcept {
  return {natsMsg_GetData(message.get()),
          static_cast<std::size_t>(natsMsg_GetDataLength(message.get()))};
}

std::string_view after(std::string_view text, std::string_view start) noexcept {
  const std::size_t at = text.find(start);
  return at == std::string_view::npos ? "" : text.substr(at + start.size());
}

std::uint64_t number_in(std::string_view text) noexcept {
  std::uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::string refusal_in(std::string_view answer) {
  if (const std::string_view words = after(answer, R"("description":")"); !words.empty()) {
    return fmt::format("the stream refuses it: {}", words.substr(0, words.find('"')));
  }
  // Some servers call a message a duplicate, with no number, while it may yet be lost.
  return number_in(after(answer, R"("seq":)")) > 0 ? "" : "the stream has not stored it";
}

/// Whether asking for a consumer again would be refused again. Other errors come with a failover.
bool is_lasting(jsErrCode code) noexcept {
  return code == JSMaximumConsumersLimitErr || code == JSAccountResourcesExceededErr ||
         code == JSMemoryResourcesExceededErr || code == JSStorageResourcesExceededErr ||
         code == JSBadRequestErr || code == JSConsumerFilterNotSubsetErr || code == JSNoLimitsErr;
}

/// Of a reply to the inbox, whose subject ends in it.
std::uint64_t ticket_of(const Message& reply) noexcept {
  const std::string_view subject = natsMsg_GetSubject(reply.get());
  return number_in(subject.substr(subject.rfind('.') + 1));
}

/// The wildcard for a tape's partitions also matches a subject that ends in a word.
bool holds_another_tape(const jsStreamState& state, const Place& place) noexcept {
  const auto ends_in_a_word = [&](const jsStreamStateSubject& one) {
    return std::string_view(one.Subject)
               .find_first_not_of("0123456789", place.subject.size() + 1) != std::string_view::npos;
  };
  return state.Subjects != nullptr &&
         std::ranges::any_of(
             std::span(state.Subjects->List, static_cast<std::size_t>(state.Subjects->Count)),
             ends_in_a_word);
}

class LibnatsBroker final : public Broker {
 public:
  explicit LibnatsBroker(const Place& place) : place_(place), connection_(open_connection(place)) {
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = answer_time.count();
    require(natsConnection_JetStream(Into(jetstream_).get(), connection_.get(), &options));
  }
  LibnatsBroker(const LibnatsBroker&) = delete;
  LibnatsBroker& operator=(const LibnatsBroker&) = delete;
  ~LibnatsBroker() override {
    forget_consumer();
    natsConnection_Close(connection_.get());
  }

  std::size_t largest_message() override {
    return static_cast<std::size_t>(natsConnection_GetMaxPayload(connection_.get()));
  }

  std::optional<std::string> stream_of(const std::string& subject) override {
    jsOptions options;
    jsOptions_Init(&options);
    options.Stream.Info.SubjectsFilter = subject.c_str();
    Owned<jsStreamNamesList, jsStreamNamesList_Destroy> names;
    jsErrCode code{};
    const natsStatus status = js_StreamNames(Into(names).get(), jetstream(), &options, &code);
    require_answer(status, code, status == NATS_NOT_FOUND && code == jsErrCode{});
    return names && names->Count > 0 ? std::optional<std::string>(*names->List) : std::nullopt;
  }

  std::optional<StreamFacts> facts_of(const std::string& stream) override {
    const std::string subjects = place_.all_subjects();
    jsOptions options;
    jsOptions_Init(&options);
    options.Stream.Info.SubjectsFilter = place_.partitions > 0 ? subjects.c_str() : nullptr;
    StreamInfo info;
    jsErrCode code{};
    const natsStatus status =
        js_GetStreamInfo(Into(info).get(), jetstream(), stream.c_str(), &options, &code);
    require_answer(status, code, code == JSStreamNotFoundErr);
    if (!info) {
      return std::nullopt;
    }
    const jsClusterInfo* const cluster = info->Cluster;
    const bool is_clustered = cluster != nullptr && cluster->Name != nullptr;
    if (is_clustered && (cluster->Leader == nullptr || *cluster->Leader == '\0')) {
      throw Outage("the stream has no leader");  // A follower's numbers may be stale.
    }
    const jsStreamConfig& config = *info->Config;
    return StreamFacts{
        .name = stream,
        .deletes_when_read = config.Retention != js_LimitsPolicy,
        .takes_messages = !config.Sealed && !config.NoAck,
        .is_in_memory = config.Storage == js_MemoryStorage,
        .is_clustered = is_clustered,
        .republishes = config.RePublish != nullptr,
        .is_shared = config.SubjectsLen != 1 || *config.Subjects != place_.all_subjects() ||
                     config.SourcesLen > 0 || holds_another_tape(info->State, place_),
        .discards_old =
            config.MaxAge > 0 || config.MaxMsgsPerSubject > 0 ||
            (config.Discard == js_DiscardOld && (config.MaxMsgs > 0 || config.MaxBytes > 0)),
        .replicas = static_cast<std::size_t>(config.Replicas),
        .largest_message =
            config.MaxMsgSize > 0 ? std::optional<std::size_t>(config.MaxMsgSize) : std::nullopt,
        .first = info->State.FirstSeq,
        .last = info->State.LastSeq,
        .messages = info->State.Msgs,
        .made_at = info->Created};
  }

  bool may_be_a_source(const std::string& stream) override {
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = listing_time.count();
    Owned<jsStreamInfoList, jsStreamInfoList_Destroy> all;
    if (js_Streams(Into(all).get(), jetstream_.get(), &options, nullptr) != NATS_OK) {
      return true;
    }
    const auto copies_it = [&](const jsStreamInfo* other) {
      const jsStreamConfig& config = *other->Config;
      return std::ranges::any_of(
          std::span(config.Sources, static_cast<std::size_t>(config.SourcesLen)),
          [&](const jsStreamSource* source) { return source->Name == stream; });
    };
    return std::ranges::any_of(std::span(all->List, static_cast<std::size_t>(all->Count)),
                               copies_it);
  }

  void make_stream(const std::string& name, const SenderOptions& options) override {
    const std::string subjects = place_.all_subjects();
    const char* subject_list = subjects.c_str();
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = name.c_str();
    config.Subjects = &subject_list;
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    config.Discard = js_DiscardNew;
    config.MaxAge = options.max_age.value_or(0ns).count();
    config.Replicas = static_cast<std::int64_t>(options.replicas.value_or(3));
    jsErrCode code{};
    natsStatus status = js_AddStream(nullptr, jetstream(), &config, nullptr, &code);
    if (code == JSStreamReplicasNotSupportedErr && !options.replicas) {
      config.Replicas = 1;
      code = {};
      status = js_AddStream(nullptr, jetstream(), &config, nullptr, &code);
    }
    if (status != NATS_OK && code != jsErrCode{} && code != JSClusterNotAvailErr) {
      throw error_at(place_, fmt::format("cannot make the stream {} with {} replicas: {}. Change "
                                         "stream= or replicas=, or make one for {} yourself.",
                                         name, config.Replicas, last_failure(status), subjects));
    }
    require(status, code);
  }

  std::optional<Stored> message_at(const std::string& stream, std::uint64_t sequence) override {
    jsErrCode code{};
    const natsStatus status =
        js_GetMsg(Into(looked_up_).get(), jetstream(), stream.c_str(), sequence, nullptr, &code);
    if (code == JSNoMessageFoundErr) {
      return std::nullopt;
    }
    require(status, code);
    return Stored{natsMsg_GetSubject(looked_up_.get()), bytes_of(looked_up_), sequence};
  }

  void publish(const Outgoing& outgoing) override {
    require_contact();
    open_inbox();
    const std::string reply = fmt::format("{}.{}", inbox_subject_, outgoing.ticket);
    Message message;
    require(natsMsg_Create(Into(message).get(), outgoing.subject.c_str(), reply.c_str(),
                           outgoing.bytes.data(), static_cast<int>(outgoing.bytes.size())));
    require(natsMsgHeader_Set(message.get(), "Nats-Msg-Id", outgoing.id.c_str()));
    // Nats-Expected-Last-Msg-Id would suit a shared stream too. But a replica that has caught up
    // may not know the last id, and then silently refuses what its leader acknowledges.
    if (outgoing.slot) {
      require(natsMsgHeader_Set(message.get(), "Nats-Expected-Last-Sequence",
                                std::to_string(*outgoing.slot - 1).c_str()));
    }
    require(natsConnection_PublishMsg(connection_.get(), message.get()));
  }

  std::optional<Receipt> next_receipt(milliseconds wait) override {
    const Message answer = next_in_inbox(wait);
    if (!answer) {
      return std::nullopt;
    }
    const std::uint64_t code = number_in(after(bytes_of(answer), R"("err_code":)"));
    return Receipt{ticket_of(answer), refusal_in(bytes_of(answer)),
                   code == JSStreamWrongLastSequenceErr};
  }

  // The consumer is only a cursor. Where the reader has got to is the reader's to know.
  bool follow(const std::string& stream, const std::string& subjects,
              std::uint64_t sequence) override {
    forget_consumer();
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.DeliverPolicy = js_DeliverByStartSequence;
    config.OptStartSeq = std::max<std::uint64_t>(sequence, 1);
    config.AckPolicy = js_AckNone;
    config.FilterSubject = subjects.c_str();
    config.InactiveThreshold = nanoseconds(30s).count();
    config.Replicas = 1;
    config.MemoryStorage = true;
    Owned<jsConsumerInfo, jsConsumerInfo_Destroy> info;
    jsErrCode code{};
    const natsStatus status =
        js_AddConsumer(Into(info).get(), jetstream(), stream.c_str(), &config, nullptr, &code);
    // After an outage, the consumer that stands in the way may be our own, which soon expires.
    if (pulls_ == 0 && is_lasting(code)) {
      throw refusal_to_read(last_failure(status));
    }
    require(status, code);
    pull_size_ = {};
    pull_size_.bytes = std::max(pull_size_.bytes, 2 * static_cast<std::int64_t>(largest_message()));
    pull_size_.keep_within(*info->Config);
    consumer_ = fmt::format("{}.{}", stream, info->Name);
    open_inbox();
    delivered_ = 0;
    left_in_pull_ = 0;
    return info->NumPending > 0;
  }

  std::optional<Stored> next_message(milliseconds wait) override {
    if (left_in_pull_ == 0) {
      pull();
    }
    message_ = next_in_inbox(wait);
    if (!message_) {
      if (Clock::now() - answered_at_ > nanoseconds(pull_size_.expiry) + answer_time) {
        throw Outage("the stream does not answer");
      }
      return std::nullopt;
    }
    answered_at_ = Clock::now();
    if (const char* const reply = natsMsg_GetReply(message_.get());
        reply == nullptr || *reply == '\0') {
      if (ticket_of(message_) == pulls_) {
        end_pull();
      }
      return std::nullopt;
    }
    Owned<jsMsgMetaData, jsMsgMetaData_Destroy> about;
    require(natsMsg_GetMetaData(Into(about).get(), message_.get()));
    if (consumer_ != fmt::format("{}.{}", about->Stream, about->Consumer)) {
      return std::nullopt;  // An earlier one sent it.
    }
    if (about->Sequence.Consumer != ++delivered_) {
      throw Outage("a message went astray on its way from the stream");
    }
    --left_in_pull_;
    return Stored{natsMsg_GetSubject(message_.get()), bytes_of(message_), about->Sequence.Stream,
                  about->NumPending > 0};
  }

 private:
  // Without it the library would keep the request for a later server, and wait.
  void require_contact() {
    const natsConnStatus status = natsConnection_Status(connection_.get());
    const char* words = nullptr;
    natsConnection_GetLastError(connection_.get(), &words);
    const std::string last_error = words != nullptr ? words : "";
    // The library never forgets an error, and the server may since have been given new rules.
    if (last_error.find("ermissions") != std::string::npos &&
        std::exchange(told_refusal_, last_error) != last_error) {
      throw error_at(place_, fmt::format("the server says: {}. Let this user publish to the "
                                         "subject and $JS.API.>, and subscribe to _INBOX.>.",
                                         last_error));
    }
    if (status == NATS_CONN_STATUS_CLOSED) {
      throw error_at(place_, fmt::format("the server has closed the connection for good: {}. Check "
                                         "the credentials, and the server's log.",
                                         last_error));
    }
    if (status != NATS_CONN_STATUS_CONNECTED) {
      throw Outage("no server can be reached");
    }
  }
  jsCtx* jetstream() {
    require_contact();
    return jetstream_.get();
  }

  void require_answer(natsStatus status, jsErrCode code, bool says_there_is_none) {
    require(says_there_is_none ? NATS_OK : status, code);
    has_had_jetstream_ = true;
  }
  void require(natsStatus status, jsErrCode code = {}) {
    if (status == NATS_OK) {
      return;
    }
    const std::string cause =
        status == NATS_TIMEOUT ? "JetStream does not answer" : last_failure(status);
    const bool is_absent = status == NATS_NO_RESPONDERS || code == JSNotEnabledErr ||
                           code == JSNotEnabledForAccountErr;
    // A server that is shutting down has none for a moment.
    if (is_absent && !has_had_jetstream_) {
      throw error_at(place_,
                     "the server has no JetStream for this account. Start nats-server with -js, "
                     "and enable it for the account.");
    }
    require_contact();
    throw Outage(cause);
  }

  void open_inbox() {
    if (inbox_) {
      return;
    }
    Owned<natsInbox, natsInbox_Destroy> name;
    require(natsInbox_Create(Into(name).get()));
    inbox_subject_ = name.get();
    require(natsConnection_SubscribeSync(Into(inbox_).get(), connection_.get(),
                                         (inbox_subject_ + ".*").c_str()));
    require(natsSubscription_SetPendingLimits(inbox_.get(), -1, -1));
  }
  Message next_in_inbox(milliseconds wait) {
    Message message;
    const natsStatus status =
        natsSubscription_NextMsg(Into(message).get(), inbox_.get(), wait.count());
    if (status == NATS_TIMEOUT) {
      require_contact();
    } else if (status == NATS_NO_RESPONDERS || natsMsg_IsNoResponders(message.get())) {
      throw Outage("the stream has no leader, or is gone");
    } else {
      require(status);
    }
    return message;
  }

  void pull() {
    const std::string request =
        fmt::format(R"({{"batch":{},"max_bytes":{},"expires":{}}})", pull_size_.messages,
                    pull_size_.bytes, pull_size_.expiry);
    require(natsConnection_PublishRequestString(
        connection_.get(), ("$JS.API.CONSUMER.MSG.NEXT." + consumer_).c_str(),
        fmt::format("{}.{}", inbox_subject_, ++pulls_).c_str(), request.c_str()));
    left_in_pull_ = pull_size_.messages;
    answered_at_ = Clock::now();
  }

  // A pull ends with a status when it has had its time or its bytes, and also when it is refused.
  void end_pull() {
    const std::string_view status = header_of(message_, "Status");
    const std::string words(header_of(message_, "Description"));
    const bool gave_none = std::exchange(left_in_pull_, 0) == pull_size_.messages;
    const bool is_full = words.find("Exceeds MaxBytes") != std::string::npos;
    if (status == "404" || status == "408" || (is_full && !gave_none)) {
      return;
    }
    if (status == "400" || is_full || words.starts_with("Exceeded MaxRequest")) {
      throw refusal_to_read(words);
    }
    // A new consumer mends the rest, such as a change of leader.
    throw Outage(words);
  }

  [[nodiscard]] FeedError refusal_to_read(std::string_view words) const {
    return error_at(place_, fmt::format("the server refuses to deliver the stream: {}. Check the "
                                        "limits of the stream, the account and JetStream.",
                                        words));
  }

  // No answer is waited for, since the server removes an unused one by itself.
  void forget_consumer() {
    if (!consumer_.empty()) {
      natsConnection_PublishRequestString(connection_.get(),
                                          ("$JS.API.CONSUMER.DELETE." + consumer_).c_str(),
                                          (inbox_subject_ + ".none.0").c_str(), "");
      consumer_.clear();
    }
  }

  Place place_;
  Connection connection_;
  Owned<jsCtx, jsCtx_Destroy> jetstream_;
  bool has_had_jetstream_ = false;
  std::string told_refusal_;
  std::string inbox_subject_;
  // It lasts until the connection is closed: libnats 3.4 crashes if one is freed as a message
  // comes.
  Owned<natsSubscription, natsSubscription_Destroy> inbox_;
  Message message_;
  Message looked_up_;

  std::string consumer_;  // STREAM.NAME.
  std::uint64_t delivered_ = 0;
  std::uint64_t pulls_ = 0;
  PullSize pull_size_;
  std::int64_t left_in_pull_ = 0;
  Clock::time_point answered_at_;
};

}  // namespace

std::unique_ptr<Broker> connect_with_libnats(const Place& place) {
  return std::make_unique<LibnatsBroker>(place);
}

}  // namespace tapeline::feeds::nats
