#include "cli/job_command.hpp"

namespace tapeline::testing {
namespace {

using ::testing::HasSubstr;

class JobPlans : public JobCommand {
 protected:
  JobPlans() {
    job(R"toml(
      in = { kind = "source", from = "absent.pcap", description = 'say "hi" \ <b>' }
      keep = { kind = "filter", region = "r", where = "size > 0", inputs = [
        { from = "in", dispatch = "hash", expression = "symbol" }], colocate = ["byChannel()"] }
      out = { kind = "sink", region = "r", to = "{channel}.csv", inputs = [
        "keep"], colocate = ["byChannel()"] }
      [region.r]
      width = 2)toml");
  }

  /// One line for each element, as in "3 keep[0] out[0]".
  std::string elements(const std::string& flags) {
    const Stats plan = parse_stats(output_of("tapeline plan job.toml --json " + flags));
    std::string lines;
    for (const auto& [place, value] : plan) {
      if (place.ends_with("/cpu")) {
        lines.append(lines.empty() ? "" : "\n").append(value);
      } else if (place.find("/operators/") != std::string::npos) {
        lines.append(" ").append(value);
      }
    }
    return lines;
  }
};

TEST_F(JobPlans, EachElementGetsACoreUnderOneCacheAndNoFileIsTouched) {
  const auto before = files();
  EXPECT_EQ(elements("--topology 'pack:2 l3:2 core:4 pu:2'"),
            "0 in\n2 keep[0] out[0]\n4 keep[1] out[1]");
  EXPECT_EQ(files(), before);
}

TEST_F(JobPlans, FlagsOverrideTheFile) {
  const std::string machine = "--topology 'core:8 pu:1' ";
  EXPECT_EQ(elements(machine + "--elements 1"), "0 in keep[0] keep[1] out[0] out[1]");
  EXPECT_EQ(elements(machine + "--elements 1 --fusion-type channelIsolation --width r=1"),
            "0 in\n1 keep[0] out[0]");
  EXPECT_EQ(elements(machine + "--fusion-scheme legacy --width r=1 --cpus 5-6"),
            "5 in\n6 keep[0] out[0]");
}

TEST_F(JobPlans, WithTooFewCpusItSaysSo) {
  const std::string flags = "--topology 'core:2 pu:1' --fusion-type channelIsolation";
  EXPECT_THAT(elements(flags), HasSubstr("null keep[1] out[1]"));
  EXPECT_THAT(run("tapeline plan job.toml " + flags).err, HasSubstr("3 threads share CPUs 0-1"));
}

TEST_F(JobPlans, AnXmlFileIsPlannedAsTheMachineItDescribes) {
  const std::string machine = "'pack:2 numa:1 l3:1 core:2 pu:2'";
  output_of("lstopo-no-graphics -i " + machine + " --of xml box.xml");
  const std::string drawing = output_of("tapeline plan job.toml --topology box.xml");
  EXPECT_THAT(drawing, HasSubstr("package 1\n  NUMA node 1"));
  EXPECT_EQ(drawing, output_of("tapeline plan job.toml --topology " + machine));
}

TEST_F(JobPlans, AFeedIsReadOnTheNumaNodeOfItsInterface) {
  output_of(R"sh(lstopo-no-graphics -i 'pack:2 numa:1 core:2 pu:1' --of xml - | sed -E \
    's|.*"Package" os_index="(.)".*|&<object type="OSDev" name="eth\1" osdev_type="2"/>|' >box.xml)sh");
  const auto plan_on = [this](const std::string& interface) {
    write("job.toml",
          "[operator.in]\nkind = 'source'\nfrom = 'udp://239.1.1.1:5000,iface=" + interface +
              "'\n[operator.out]\nkind = 'sink'\ninputs = ['in']\nto = 'null:'\n");
    return elements("--topology box.xml");
  };
  EXPECT_THAT(plan_on("eth0"), ::testing::ContainsRegex("^[01] in"));
  EXPECT_THAT(plan_on("eth1"), ::testing::ContainsRegex("^[23] in"));
}

TEST_F(JobPlans, ATopologyThatCannotBeReadIsRefused) {
  for (const std::string topology : {"'pack:two'", "a.csv", "absent.xml", "'core:100000 pu:2'"}) {
    const Outcome outcome = run("tapeline plan job.toml --topology " + topology);
    EXPECT_EQ(outcome.status, 2) << topology;
    EXPECT_THAT(outcome.err, HasSubstr("--topology")) << topology;
  }
}

TEST_F(JobPlans, GraphvizShowsADescriptionAsItsText) {
  const std::string picture = output_of("tapeline plan job.toml --dot | dot -Tsvg");
  EXPECT_THAT(picture, HasSubstr(R"(say &quot;hi&quot; \ &lt;b&gt;)"));
  EXPECT_THAT(picture, HasSubstr(">keep[1]<"));
}

}  // namespace
}  // namespace tapeline::testing
