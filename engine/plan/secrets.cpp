#include <algorithm>
#include <array>
#include <string>

#include <tapeline/engine/options.hpp>
#include <tapeline/feeds/errors.hpp>

#include "engine/plan/path_options.hpp"
#include "feeds/text/table/header.hpp"

namespace tapeline::engine {

void refuse_secrets(std::string_view argument) {
  const std::size_t scheme_end = argument.find("://");
  if (scheme_end == std::string_view::npos || exists(std::string(argument))) {
    return;
  }
  // A password may hold any character, so only these options, whose values may have an @, end it.
  const std::string_view rest = argument.substr(scheme_end);
  std::size_t end = rest.size();
  for (const std::string_view option : {",user=", "_file=", ",creds=", ",nkey=", ",ca=", ",cert=",
                                        ",key=", ",position=", ",symbol_map="}) {
    end = std::min(end, rest.find(option));
  }
  // Other clients' spellings would be echoed as an unknown option or a bad subject.
  const std::string small = feeds::folded(rest);
  const auto has = [&small](std::string_view part) {
    return small.find(part) != std::string::npos;
  };
  constexpr std::array words{"password=", "passwd=", "pass=", "pwd=", "token=", "secret="};
  const std::string_view user = rest.substr(std::min(rest.find(",user="), rest.size()));
  if (rest.find('@') < end || std::ranges::any_of(words, has) ||
      user.find(':') < user.find(',', 1)) {
    throw UsageError(
        "a URL holds a password or a token, which ps and logs would show. Leave it out, and give "
        "user= and password_file=, token_file= or creds=, or set NATS_USER and NATS_PASSWORD, "
        "NATS_TOKEN or NATS_CREDS.");
  }
}

}  // namespace tapeline::engine
