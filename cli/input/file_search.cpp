#include "cli/input/file_search.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "cli/input/charts.hpp"
#include "cli/input/files.hpp"
#include "validation/document/text.hpp"
#include "validation/verdict/path_patterns.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

struct FileSearch {
  void visit_path(const std::string& path) {
    std::error_code ignored;
    if (path != "-" && is_excluded(path)) return;
    if (path != "-" && fs::is_directory(options.root.on_disk(path), ignored)) {
      visit_folder(path);
    } else if (is_first_visit(path)) {
      found.push_back({path, true});
    }
  }

  void visit_folder(const fs::path& folder) {
    std::vector<fs::directory_entry> entries;
    try {
      entries.assign(fs::directory_iterator(options.root.on_disk(folder)), fs::directory_iterator());
    } catch (const fs::filesystem_error& error) {
      found.push_back({folder, false, "cannot be read: " + error.code().message()});
    }
    std::ranges::sort(entries);
    for (const fs::directory_entry& entry : entries) {
      const fs::path path = folder / entry.path().filename();
      std::error_code ignored;
      const bool is_folder = entry.is_directory(ignored);
      const bool is_special = entry.is_other(ignored);
      if (!is_folder && !scope.other_files && (!has_manifest_extension(path) || is_special)) continue;
      if (is_hidden(path.filename().string()) || is_excluded(path) || !is_first_visit(path)) continue;
      if (is_folder) {
        visit_folder(path);
      } else if (is_special) {
        found.push_back({path, false, "not read, since it is no regular file"});
      } else {
        found.push_back({path, false});
      }
    }
  }

  bool is_hidden(std::string_view name) const {
    constexpr std::array tool_files{".git", ".gitattributes", ".gitignore", ".gitkeep", ".DS_Store"};
    return scope.hidden_files ? std::ranges::count(tool_files, name) > 0 : name.starts_with('.');
  }

  bool is_excluded(const std::string& path) const {
    return !options.excludes.empty() && matches_any_file(options.excludes, portable_path(path));
  }

  /// The given paths may overlap, and symbolic links may form a cycle. A link into a chart makes another
  /// copy, since Helm installs that one.
  bool is_first_visit(const fs::path& path) {
    const fs::path on_disk = options.root.on_disk(path);
    std::error_code error;
    const fs::path real = fs::canonical(on_disk, error);
    if (error) return visited.emplace(path, fs::path(), ChartFolder::none).second;
    const ChartFolder folder = chart_folder_of(on_disk);
    const fs::path chart = folder == ChartFolder::none ? fs::path() : fs::canonical(chart_of(on_disk), error);
    return visited.emplace(real, chart, folder).second;
  }

  const InputOptions& options;
  SearchScope scope;
  std::vector<FoundFile> found;
  /// Each file or folder, with the chart and the folder of it that it was reached through.
  std::set<std::tuple<fs::path, fs::path, ChartFolder>> visited;
};

}  // namespace

bool has_manifest_extension(const fs::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

bool has_template_extension(const fs::path& file) {
  constexpr std::array leftovers{".bak", ".old", ".orig", ".rej", ".swp"};
  constexpr std::array templates{".gotmpl", ".in", ".j2", ".template", ".tmpl", ".tpl"};
  if (std::ranges::count(templates, file.extension()) > 0) return true;
  return has_manifest_extension(file.stem()) && std::ranges::count(leftovers, file.extension()) == 0;
}

std::vector<FoundFile> find_files(std::span<const std::string> paths, const InputOptions& options,
                                  SearchScope scope) {
  FileSearch search{options, scope};
  for (const std::string& path : paths) search.visit_path(path);
  return std::move(search.found);
}

}  // namespace crdgate
