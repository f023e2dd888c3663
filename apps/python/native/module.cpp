// The names in _native.pyi. It is one file because pybind11 is slow to compile.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <tapeline/core/tables/operations.hpp>
#include <tapeline/core/tables/partitioned_table.hpp>
#include <tapeline/core/tables/ticking_table.hpp>
#include <tapeline/engine/quantities.hpp>
#include <tapeline/feeds/cells.hpp>
#include <tapeline/feeds/errors.hpp>
#include <tapeline/feeds/parquet_encoder.hpp>
#include <tapeline/feeds/workers.hpp>
#include <tapeline/pinning/errors.hpp>

#include "arrow_batches.hpp"
#include "capsules.hpp"
#include "huge_pages.hpp"
#include "tape_run.hpp"

namespace tapeline::python {
namespace {

using ReleasesGil = py::call_guard<WithoutGil>;
using Fields = std::vector<std::tuple<std::string, std::string, Storage, std::size_t>>;

/// Paths and what quotes them may hold any bytes.
py::str text_of(std::string_view bytes) {
  return py::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "backslashreplace");
}

void translate(std::exception_ptr thrown) {
  const auto raise = [](const char* name, const std::exception& error, auto... more) {
    const py::object type = py::module_::import("tapeline._errors").attr(name);
    const auto* const ours = dynamic_cast<const Error*>(&error);
    const std::string message =
        ours != nullptr ? ours->diagnostic().text(as_keyword) : error.what();
    PyErr_SetObject(type.ptr(), type(text_of(message), more...).ptr());
  };
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const KeyOrderError& error) {
    raise("KeyOrderError", error, error.table(), error.row());
  } catch (const TableError& error) {
    raise("TableError", error);
  } catch (const UsageError& error) {
    raise("UsageError", error);
  } catch (const CpuError& error) {
    raise("UsageError", error);
  } catch (const feeds::FeedError& error) {
    raise("InputError", error);
  } catch (const Abandoned&) {
    raise("UsageError", std::runtime_error("the tape was closed before its end."));
  }
}

Table table_of(const Fields& fields, const py::iterable& record_batches) {
  Schema schema;
  for (const auto& [name, type, storage, width] : fields) {
    schema.push_back({name, {type, storage, width}});
  }
  std::vector<RowBatch> batches;
  for (const py::handle batch : record_batches) {
    batches.push_back(import_batch(schema, inside<ArrowArray>(array_capsule_of(batch))));
  }
  return Table(std::move(schema), std::move(batches));
}

py::list capsules_of(const Table& table) {
  py::list capsules;
  for (const RowBatch& batch : table.batches()) {
    capsules.append(capsule_of(export_batch(table.schema(), batch)));
  }
  return capsules;
}

Table on_all_cpus(const std::function<Table(const TableOptions&)>& work) {
  feeds::Workers workers;
  return work(
      {.for_each = [&workers](std::size_t count,
                              const TableOptions::Task& task) { workers.for_each(count, task); },
       .memory = huge_pages()});
}

void bind_static_tables(py::module_& module) {
  py::enum_<Storage>(module, "Storage")
      .value("bits", Storage::bits)
      .value("signed_integer", Storage::signed_integer)
      .value("unsigned_integer", Storage::unsigned_integer)
      .value("floating", Storage::floating)
      .value("bytes", Storage::bytes)
      .value("text", Storage::text)
      .value("text_views", Storage::text_views);
  py::class_<Table>(module, "Table")
      .def(py::init(&table_of))
      .def("rows", &Table::rows)
      .def("capsules", &capsules_of);
  module.def("stack", [](const std::vector<const Table*>& tables) { return stack(tables); });
  module.def(
      "merge_sorted",
      [](const std::string& key, const std::vector<const Table*>& tables) {
        return on_all_cpus([&](const auto& options) { return merge_sorted(key, tables, options); });
      },
      ReleasesGil());
  module.def(
      "sort",
      [](const std::vector<std::pair<std::string, bool>>& keys, const Table& table) {
        std::vector<SortColumn> columns;
        columns.reserve(keys.size());
        for (const auto& [name, descending] : keys) {
          columns.push_back({name, descending});
        }
        return on_all_cpus([&](const auto& options) { return sort(columns, table, options); });
      },
      ReleasesGil());
}

// These keep the GIL, which is what lets any Python thread use them.
void bind_ticking_tables(py::module_& module) {
  struct Subscription {
    TickingView::Subscription kept;
  };
  py::class_<KeyedRows>(module, "KeyedRows")
      .def_readonly("values", &KeyedRows::values)
      .def("keys", &KeyedRows::keys);
  py::class_<Subscription>(module, "Subscription").def("close", [](Subscription& subscription) {
    std::exchange(subscription.kept, nullptr).reset();
  });
  py::class_<TickingView, std::shared_ptr<TickingView>>(module, "TickingView")
      .def("rows", &TickingView::rows)
      .def("snapshot", &TickingView::snapshot)
      .def("listen", [](TickingView& view, const py::function& call) {
        return Subscription{view.listen([call](TableUpdate update) {
          call(std::move(update.added), std::move(update.changed), std::move(update.removed));
        })};
      });
  py::class_<TickingTable, TickingView, std::shared_ptr<TickingTable>>(module, "TickingTable")
      .def(py::init<const Table&>())
      .def("add", &TickingTable::add)
      .def("change", &TickingTable::change)
      .def("remove", &TickingTable::remove);
  py::class_<PartitionedTable, TickingView, std::shared_ptr<PartitionedTable>>(module,
                                                                               "PartitionedTable")
      .def(py::init(
          [](const Table& like) { return std::make_shared<PartitionedTable>(like.schema()); }))
      .def("count", [](const PartitionedTable& table) { return table.constituents().size(); })
      .def("add", py::overload_cast<std::shared_ptr<TickingView>>(&PartitionedTable::add));
}

/// Waits for as long as it takes, but answers signals.
py::tuple next_event(TapeRun& run) {
  TapeRun::Event event;
  do {
    if (PyErr_CheckSignals() != 0) {
      throw py::error_already_set();
    }
    const WithoutGil released;
    event = run.next(std::chrono::milliseconds(20));
  } while (std::holds_alternative<TapeRun::Quiet>(event));
  if (const auto* const batch = std::get_if<RowBatch>(&event)) {
    return py::make_tuple("batch", capsule_of(export_batch(run.schema(), *batch)));
  }
  if (const auto* const sentence = std::get_if<std::string>(&event)) {
    return py::make_tuple("news", text_of(*sentence));
  }
  if (const auto* const finished = std::get_if<TapeRun::Finished>(&event)) {
    py::list notes;
    for (const std::string& note : finished->notes) {
      notes.append(text_of(note));
    }
    return py::make_tuple("finished", py::make_tuple(text_of(finished->stats_json), notes));
  }
  return py::make_tuple("restart", py::none());
}

void bind_tapes(py::module_& module) {
  py::class_<Job>(module, "Job")
      .def(py::init(&job_of))
      .def("inputs",
           [](const Job& job) {
             const JobInputs inputs = job.inputs();
             py::list all;
             for (const auto& [name, size] : inputs.all) {
               all.append(py::make_tuple(text_of(name), size));
             }
             return py::make_tuple(all, inputs.any_is_live);
           })
      .def("columns", [](const Job& job) {
        constexpr std::array types{"time", "text", "price", "size", "count"};  // By CellType.
        std::vector<std::pair<std::string_view, std::string_view>> columns;
        for (const std::string_view name : feeds::column_names(job.settings().all_kinds())) {
          columns.emplace_back(name,
                               types.at(static_cast<std::size_t>(feeds::type_of_column(name))));
        }
        return columns;
      });
  py::class_<TapeRun, TapeRun::Owner>(module, "TapeRun")
      .def(py::init([](const Job& job, bool floats, std::size_t batch_rows, const std::string& age,
                       bool may_restart) {
        const auto batch_age = std::min<std::chrono::nanoseconds>(
            engine::parse_duration("batch_age", age), std::chrono::hours(24));
        return TapeRun::Owner(new TapeRun(job, {floats, batch_rows, batch_age, may_restart}));
      }))
      .def("next", &next_event)
      .def("commit", &TapeRun::commit, ReleasesGil())
      .def("stop", &TapeRun::stop)
      .def("close", &TapeRun::close, ReleasesGil());
  module.def("end_visits", &Visits::end);
  module.def("stream_of", &IteratorStream::of);
}

void bind_parquet(py::module_& module) {
  using feeds::ParquetEncoder;
  const auto bytes_from = [](const auto& encode) {
    std::string bytes;
    {
      const WithoutGil released;
      bytes = encode();
    }
    return py::bytes(bytes);
  };
  module.attr("ledger_key") = feeds::parquet_ledger_key;
  py::class_<ParquetEncoder>(module, "ParquetEncoder")
      .def(py::init<const Table&>())
      .def("add",
           [bytes_from](ParquetEncoder& encoder, const Table& rows) {
             return bytes_from([&] { return encoder.add(rows); });
           })
      .def("finish", [bytes_from](ParquetEncoder& encoder, const feeds::ParquetMetadata& notes) {
        return bytes_from([&] { return encoder.finish(notes); });
      });
}

}  // namespace
}  // namespace tapeline::python

PYBIND11_MODULE(_native, module) {
  module.attr("version") = TAPELINE_VERSION;
  pybind11::register_local_exception_translator(tapeline::python::translate);
  tapeline::python::bind_static_tables(module);
  tapeline::python::bind_ticking_tables(module);
  tapeline::python::bind_tapes(module);
  tapeline::python::bind_parquet(module);
}
