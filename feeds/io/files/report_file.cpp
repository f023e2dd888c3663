#include <tapeline/feeds/report_file.hpp>

#include "feeds/io/files/byte_sink.hpp"

namespace tapeline::feeds {

ReportFile::ReportFile(const std::string& path) : bytes_(open_output(path)) {}
ReportFile::ReportFile(ReportFile&& other) noexcept = default;
ReportFile& ReportFile::operator=(ReportFile&& other) noexcept = default;
ReportFile::~ReportFile() = default;

void ReportFile::write(std::string_view text) const {
  bytes_->write(text);
  bytes_->finish();
  bytes_->commit();
}

}  // namespace tapeline::feeds
