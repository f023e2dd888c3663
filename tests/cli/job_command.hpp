#pragma once

#include <string>

#include "cli/command.hpp"
#include "cli/stats.hpp"

namespace tapeline::testing {

/// Starts with three trades in a.csv and three in b.csv.
class JobCommand : public Command {
 protected:
  JobCommand() {
    write("a.csv", "time,symbol,venue,price,size\n1,IBM,N,10,100\n3,AIG,N,30,5\n5,IBM,N,50,200\n");
    write("b.csv", "time,symbol,venue,price,size\n2,BAC,X,20,300\n4,IBM,X,40,7\n6,AIG,Z,60,400\n");
  }

  /// Writes job.toml. Its first line is `[operator]`, so each operator can be one line.
  void job(const std::string& operators) const { write("job.toml", "[operator]" + operators); }

  /// The first column of a CSV file's rows, as in "1 2 3".
  std::string times_in(const std::string& file) {
    return output_of("tail -n +2 " + file + " | cut -d, -f1 | xargs | tr -d '\\n'");
  }
  Stats stats_of_run(const std::string& flags = "") {
    output_of("tapeline run job.toml --stats stats.json " + flags);
    return parse_stats(read("stats.json"));
  }
};

}  // namespace tapeline::testing
