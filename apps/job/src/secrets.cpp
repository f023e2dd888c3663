#include <algorithm>
#include <string>

#include <tapeline/job/secrets.hpp>
#include <tapeline/job/usage_error.hpp>

#include "path_options.hpp"

namespace tapeline::job {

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
  const auto has = [rest](std::string_view part) { return rest.find(part) != std::string::npos; };
  if (rest.find('@') < end || has(",password=") || has(",token=")) {
    throw UsageError(
        "a URL holds a password or a token, which ps and logs would show. Leave it out, and give "
        "user= and password_file=, token_file= or creds=, or set NATS_USER and NATS_PASSWORD, "
        "NATS_TOKEN or NATS_CREDS.");
  }
}

}  // namespace tapeline::job
