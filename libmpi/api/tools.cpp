// The tool interface: its lifetime and its categories.
#include "libmpi/tools/tools.hpp"

#include <algorithm>

#include "libmpi/api/tool_entry.hpp"
#include "libmpi/tools/catalogue.hpp"

namespace minimpi::api {
namespace {

const tools::Category& category_at(int index) { return item_at(tools::categories(), index); }

void list_members(std::span<const int> members, int len, int* indices) {
    if (len < 0) fail(MPI_T_ERR_INVALID, "len is negative");
    const std::size_t count = std::min<std::size_t>(members.size(), len);
    if (count > 0) std::copy_n(members.begin(), count, &required(indices));
}

/// Categories hold neither other categories nor events.
int list_no_members(CallSite site, int category, int len, int* indices) {
    return tool_call(site, [&] {
        category_at(category);
        list_members({}, len, indices);
    });
}

}  // namespace

int tool_call(CallSite site, FunctionRef<void()> body) {
    const Call call(site);
    if (!tools::initialized()) return MPI_T_ERR_NOT_INITIALIZED;
    try {
        body();
        return MPI_SUCCESS;
    } catch (const Error& error) {
        return error.code() == MPI_ERR_NO_MEM ? MPI_T_ERR_OUT_OF_HANDLES : error.code();
    } catch (const std::bad_alloc&) {
        return MPI_T_ERR_MEMORY;
    }
}

void answer(char* buffer, int* length, std::string_view value) {
    if (!length) return;
    std::size_t size = value.size();
    if (buffer && *length > 0) {
        size = value.copy(buffer, *length - 1);
        buffer[size] = '\0';
    }
    *length = static_cast<int>(size + 1);
}

MINIMPI_ENTRY(MPI_T_init_thread)(int required, int* provided) {
    const Call call(THIS_CALL);
    const bool is_level = required == MPI_THREAD_SINGLE || required == MPI_THREAD_FUNNELED ||
                          required == MPI_THREAD_SERIALIZED || required == MPI_THREAD_MULTIPLE;
    if (!is_level || !provided) return MPI_T_ERR_INVALID;
    tools::initialize();
    *provided = required;
    return MPI_SUCCESS;
}

MINIMPI_ENTRY(MPI_T_finalize)() {
    return tool_call(THIS_CALL, [] { tools::finalize(); });
}

MINIMPI_ENTRY(MPI_T_category_get_num)(int* num_cat) {
    return tool_call(THIS_CALL, [&] { answer(&required(num_cat), tools::categories().size()); });
}

MINIMPI_ENTRY(MPI_T_category_get_index)(const char* name, int* cat_index) {
    return tool_call(THIS_CALL, [&] { required(cat_index) = index_of(tools::categories(), name); });
}

MINIMPI_ENTRY(MPI_T_category_get_info)
(int cat_index, char* name, int* name_len, char* desc, int* desc_len, int* num_cvars, int* num_pvars,
 int* num_categories) {
    return tool_call(THIS_CALL, [&] {
        const tools::Category& category = category_at(cat_index);
        answer(name, name_len, category.name);
        answer(desc, desc_len, category.description);
        answer(num_cvars, category.control_variables.size());
        answer(num_pvars, category.performance_variables.size());
        answer(num_categories, 0);
    });
}

MINIMPI_ENTRY(MPI_T_category_get_num_events)(int cat_index, int* num_events) {
    return tool_call(THIS_CALL, [&] {
        category_at(cat_index);
        required(num_events) = 0;
    });
}

MINIMPI_ENTRY(MPI_T_category_get_cvars)(int cat_index, int len, int indices[]) {
    return tool_call(THIS_CALL, [&] { list_members(category_at(cat_index).control_variables, len, indices); });
}

MINIMPI_ENTRY(MPI_T_category_get_pvars)(int cat_index, int len, int indices[]) {
    return tool_call(THIS_CALL, [&] { list_members(category_at(cat_index).performance_variables, len, indices); });
}

MINIMPI_ENTRY(MPI_T_category_get_categories)(int cat_index, int len, int indices[]) {
    return list_no_members(THIS_CALL, cat_index, len, indices);
}

MINIMPI_ENTRY(MPI_T_category_get_events)(int cat_index, int len, int indices[]) {
    return list_no_members(THIS_CALL, cat_index, len, indices);
}

// The categories never change.
MINIMPI_ENTRY(MPI_T_category_changed)(int* update_number) {
    return tool_call(THIS_CALL, [&] { required(update_number) = 0; });
}

}  // namespace minimpi::api
