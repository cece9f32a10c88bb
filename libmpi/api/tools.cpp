// The bodies of bindings/table/tools.table, whose generated entry points include this file.
// No variable is bound to an object.
#include <algorithm>
#include <span>

#include "libmpi/core/error.hpp"
#include "libmpi/tools/tool_interface.hpp"
#include "support/bytes.hpp"

namespace minimpi::api {
namespace {

using tools::Measurement;

// Arguments, which have error codes and conventions of their own here.

template <class T>
T& required(T* pointer) {
    if (!pointer) fail(MPI_T_ERR_INVALID, "a null pointer");
    return *pointer;
}

/// A tool may give a null pointer for any result of a query.
template <class T, class Value>
void answer(T* result, Value value) {
    if (result) *result = static_cast<T>(value);
}

/// `length` comes in as the size of `buffer`, and goes out as that of what was written, or could have been if there is
/// no buffer. Both count the terminator.
void answer(char* buffer, int* length, std::string_view value) {
    if (!length) return;
    std::size_t size = value.size();
    if (buffer && *length > 0) {
        size = value.copy(buffer, *length - 1);
        buffer[size] = '\0';
    }
    *length = static_cast<int>(size + 1);
}

template <class Item>
const Item& item_at(std::span<const Item> items, int index) {
    if (index < 0 || index >= std::ssize(items)) fail(MPI_T_ERR_INVALID_INDEX, "there is no index {}", index);
    return items[index];
}

template <class Item>
int index_of(std::span<const Item> items, const char* name) {
    const std::string_view wanted = &required(name);
    for (int index = 0; index < std::ssize(items); ++index) {
        if (items[index].name == wanted) return index;
    }
    fail(MPI_T_ERR_INVALID_NAME, "there is no such name");
}

void count_none(int* number) { required(number) = 0; }
void find_none(int code, auto... /*arguments*/) { fail(code, "there is none"); }

// Categories, which never change, and hold neither other categories nor events.

const tools::Category& category_at(int index) { return item_at(tools::categories(), index); }

void list_members(std::span<const int> members, int len, int* indices) {
    if (len < 0) fail(MPI_T_ERR_INVALID, "len is negative");
    const std::size_t count = std::min<std::size_t>(members.size(), len);
    if (count > 0) std::copy_n(members.begin(), count, &required(indices));
}

void t_category_get_num(int* number) { answer(&required(number), tools::categories().size()); }
void t_category_get_index(const char* name, int* index) { required(index) = index_of(tools::categories(), name); }

void t_category_get_info(int index, char* name, int* name_len, char* desc, int* desc_len, int* num_cvars,
                         int* num_pvars, int* num_categories) {
    const tools::Category& category = category_at(index);
    answer(name, name_len, category.name);
    answer(desc, desc_len, category.description);
    answer(num_cvars, category.control_variables.size());
    answer(num_pvars, category.performance_variables.size());
    answer(num_categories, 0);
}

void t_category_get_num_events(int index, int* number) {
    category_at(index);
    count_none(number);
}

void t_category_get_cvars(int index, int len, int* indices) {
    list_members(category_at(index).control_variables, len, indices);
}

void t_category_get_pvars(int index, int len, int* indices) {
    list_members(category_at(index).performance_variables, len, indices);
}

void list_no_members(int index, int len, int* indices) {
    category_at(index);
    list_members({}, len, indices);
}

// Control variables.

tools::ControlHandle& control_handle(MPI_T_cvar_handle handle) {
    tools::ControlHandle* found = tools::ControlHandle::find_user_made(handle);
    if (!found) fail(MPI_T_ERR_INVALID_HANDLE, "no handle of a control variable");
    return *found;
}

void t_cvar_get_num(int* number) { answer(&required(number), setting_table().size()); }
void t_cvar_get_index(const char* name, int* index) { required(index) = index_of(setting_table(), name); }

void t_cvar_get_info(int index, char* name, int* name_len, int* verbosity, MPI_Datatype* datatype, MPI_T_enum* enumtype,
                     char* desc, int* desc_len, int* bind, int* scope) {
    const Setting& setting = item_at(setting_table(), index);
    answer(name, name_len, setting.name);
    answer(desc, desc_len, setting.meaning);
    answer(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    answer(datatype, MPI_CHAR);
    answer(enumtype, MPI_T_ENUM_NULL);
    answer(bind, MPI_T_BIND_NO_OBJECT);
    answer(scope, MPI_T_SCOPE_ALL_EQ);
}

void t_cvar_handle_alloc(int index, void* /*obj_handle*/, MPI_T_cvar_handle* handle, int* count) {
    const auto made = make_ref<tools::ControlHandle>(item_at(setting_table(), index));
    MPI_T_cvar_handle& result = required(handle);
    required(count) = made->capacity();
    result = made->give_handle();
}

void t_cvar_handle_free(MPI_T_cvar_handle* handle) {
    control_handle(required(handle)).take_handle();
    *handle = MPI_T_CVAR_HANDLE_NULL;
}

void t_cvar_read(MPI_T_cvar_handle handle, void* buf) {
    control_handle(handle).read(&required(static_cast<char*>(buf)));
}

void t_cvar_write(MPI_T_cvar_handle handle, const void* buf) {
    control_handle(handle).write(&required(static_cast<const char*>(buf)));
}

// Performance variables.

tools::MeasuringSession& measuring_session(MPI_T_pvar_session session) {
    tools::MeasuringSession* found = tools::MeasuringSession::find_user_made(session);
    if (!found) fail(MPI_T_ERR_INVALID_SESSION, "no session");
    return *found;
}

std::byte* value_buffer(const void* buf) { return &required(static_cast<std::byte*>(const_cast<void*>(buf))); }

void t_pvar_get_num(int* number) { answer(&required(number), tools::performance_variables().size()); }

void t_pvar_get_index(const char* name, int var_class, int* pvar_index) {
    const int index = index_of(tools::performance_variables(), name);
    if (tools::performance_variables()[index].variable_class != var_class) {
        fail(MPI_T_ERR_INVALID_NAME, "the variable is of another class");
    }
    required(pvar_index) = index;
}

void t_pvar_get_info(int index, char* name, int* name_len, int* verbosity, int* var_class, MPI_Datatype* datatype,
                     MPI_T_enum* enumtype, char* desc, int* desc_len, int* bind, int* readonly, int* continuous,
                     int* atomic) {
    const tools::PerformanceVariable& variable = item_at(tools::performance_variables(), index);
    answer(name, name_len, variable.name);
    answer(desc, desc_len, variable.description);
    answer(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    answer(var_class, variable.variable_class);
    answer(datatype, MPI_UNSIGNED_LONG_LONG);
    answer(enumtype, MPI_T_ENUM_NULL);
    answer(bind, MPI_T_BIND_NO_OBJECT);
    answer(readonly, variable.is_level());
    answer(continuous, variable.is_level());
    answer(atomic, !variable.is_level());
}

void t_pvar_session_create(MPI_T_pvar_session* session) {
    MPI_T_pvar_session& result = required(session);
    result = make_ref<tools::MeasuringSession>()->give_handle();
}

void t_pvar_session_free(MPI_T_pvar_session* session) {
    measuring_session(required(session)).take_handle();
    *session = MPI_T_PVAR_SESSION_NULL;
}

void t_pvar_handle_alloc(MPI_T_pvar_session session, int index, void* /*obj_handle*/, MPI_T_pvar_handle* handle,
                         int* count) {
    MPI_T_pvar_handle& result = required(handle);
    required(count) = 1;
    result = measuring_session(session).add(item_at(tools::performance_variables(), index));
}

void t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle* handle) {
    tools::MeasuringSession& owner = measuring_session(session);
    owner.remove(owner.find(required(handle)));
    *handle = MPI_T_PVAR_HANDLE_NULL;
}

void t_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    measuring_session(session).apply(handle, [](Measurement& it) { it.set_running(true); });
}

void t_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    measuring_session(session).apply(handle, [](Measurement& it) { it.set_running(false); });
}

void t_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    measuring_session(session).apply(handle, [](Measurement& it) { it.exchange(0); });
}

void t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buf) {
    store(value_buffer(buf), measuring_session(session).find(handle).read());
}

void t_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* buf) {
    std::byte* const result = value_buffer(buf);
    store(result, measuring_session(session).find(handle).exchange(0));
}

void t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* buf) {
    measuring_session(session).find(handle).exchange(load<std::uint64_t>(value_buffer(buf)));
}

}  // namespace
}  // namespace minimpi::api
