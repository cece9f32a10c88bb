#include <array>
#include <cstdint>
#include <string>

#include "tests/libmpi/rma/windows.hpp"

namespace {

template <class T>
T* attribute_of(MPI_Win win, int key) {
    T* value = nullptr;
    int found = 0;
    MPI_Win_get_attr(win, key, &value, &found);
    return found ? value : nullptr;
}

std::string hint_of(MPI_Win win, const char* key) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Win_get_info(win, &info);
    std::array<char, 64> value{};
    int length = value.size();
    int found = 0;
    MPI_Info_get_string(info, key, &length, value.data(), &found);
    MPI_Info_free(&info);
    return value.data();
}

}  // namespace

TEST_CASE("a window knows how it was made") {
    const World world;
    for (const int flavor : flavors_for(world)) {
        const TestWindow<double> win(world, flavor, 3);
        const bool dynamic = flavor == MPI_WIN_FLAVOR_DYNAMIC;
        CHECK(attribute_of<double>(win, MPI_WIN_BASE) == (dynamic ? MPI_BOTTOM : win.values.data()));
        CHECK(*attribute_of<MPI_Aint>(win, MPI_WIN_SIZE) == (dynamic ? 0 : 24));
        CHECK(*attribute_of<int>(win, MPI_WIN_DISP_UNIT) == (dynamic ? 1 : 8));
        CHECK(*attribute_of<int>(win, MPI_WIN_CREATE_FLAVOR) == flavor);
        CHECK(*attribute_of<int>(win, MPI_WIN_MODEL) == MPI_WIN_UNIFIED);
        CHECK(MPI_Win_f2c(MPI_Win_c2f(win)) == static_cast<MPI_Win>(win));
    }
}

TEST_CASE("a window keeps its name, hints, attributes and error handler") {
    const World world;
    int deletions = 0;
    int key = MPI_KEYVAL_INVALID;
    const auto count_deletion = [](MPI_Win, int, void* value, void*) {
        ++*static_cast<int*>(value);
        return int{MPI_SUCCESS};
    };
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, count_deletion, &key, nullptr);
    {
        const TestWindow<int> win(world, MPI_WIN_FLAVOR_CREATE, 1);
        MPI_Win_set_attr(win, key, &deletions);
        CHECK(attribute_of<int>(win, key) == &deletions);
        MPI_Win_delete_attr(win, key);
        CHECK(attribute_of<int>(win, key) == nullptr);
        MPI_Win_set_attr(win, key, &deletions);

        std::array<char, MPI_MAX_OBJECT_NAME> name{};
        int length = 0;
        MPI_Win_set_name(win, "halo ");
        MPI_Win_get_name(win, name.data(), &length);
        CHECK(std::string(name.data(), length) == "halo");

        MPI_Info info = MPI_INFO_NULL;
        MPI_Info_create(&info);
        MPI_Info_set(info, "accumulate_ordering", "rar,waw");
        MPI_Info_set(info, "no_locks", "perhaps");
        MPI_Win_set_info(win, info);
        MPI_Info_free(&info);
        CHECK(hint_of(win, "accumulate_ordering") == "rar,waw");
        CHECK(hint_of(win, "no_locks") == "false");

        static int last_error = MPI_SUCCESS;
        struct Handler {
            static void note(MPI_Win*, int* code, ...) { last_error = *code; }
        };
        MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
        MPI_Win_create_errhandler(Handler::note, &handler);
        MPI_Win_set_errhandler(win, handler);
        MPI_Errhandler_free(&handler);
        MPI_Win_complete(win);
        CHECK(last_error == MPI_ERR_RMA_SYNC);
        MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
        CHECK(last_error == MPI_ERR_OTHER);
    }
    CHECK(deletions == 2);
    MPI_Win_free_keyval(&key);
}

TEST_CASE("the segments of a shared window follow each other, and every rank can load them") {
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    const int rank = rank_in(host);
    char* own = nullptr;
    MPI_Win win = MPI_WIN_NULL;
    MPI_Win_allocate_shared(rank, 1, MPI_INFO_NULL, host, &own, &win);
    std::fill_n(own, rank, static_cast<char>('0' + rank));
    MPI_Win_fence(0, win);

    std::string expected;
    for (int other = 0; other < size_of(host); ++other) expected.append(other, static_cast<char>('0' + other));
    MPI_Aint size = -1;
    int unit = 0;
    char* first = nullptr;
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &first);
    CHECK(size == (size_of(host) > 1 ? 1 : 0));
    CHECK(std::string(first, expected.size()) == expected);
    MPI_Win_free(&win);
    MPI_Comm_free(&host);
}

TEST_CASE("MPI_PROC_NULL stands for the lowest rank with memory, whether or not that can be shared") {
    const World world;
    const int lowest = GENERATE(0, 1) % world.size;
    std::array<char, 64> own{};
    MPI_Win win = MPI_WIN_NULL;
    MPI_Win_create(own.data(), world.rank < lowest ? 0 : 10 + world.rank, 1 + world.rank, MPI_INFO_NULL, world, &win);
    MPI_Aint size = -1;
    int unit = 0;
    void* base = nullptr;
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &base);
    CHECK(size == (world.rank == lowest ? 10 + lowest : 0));
    CHECK(unit == 1 + lowest);
    CHECK(base == (world.rank == lowest ? own.data() : nullptr));
    MPI_Win_free(&win);
}

TEST_CASE("a constructor fails on all ranks if one gives a bad argument or calls another") {
    const World world;
    const bool odd = world.rank == world.size - 1;
    void* base = nullptr;
    MPI_Win win = MPI_WIN_NULL;
    CHECK(MPI_Win_create(&base, odd ? -1 : 1, 1, MPI_INFO_NULL, world, &win) == MPI_ERR_SIZE);
    CHECK(MPI_Win_allocate(1, odd ? 0 : 1, MPI_INFO_NULL, world, &base, &win) == MPI_ERR_DISP);
    CHECK(MPI_Win_allocate_shared(1, 1, MPI_INFO_NULL, world, odd ? nullptr : &base, &win) == MPI_ERR_ARG);
    CHECK(MPI_Win_create_dynamic(MPI_INFO_NULL, world, odd ? nullptr : &win) == MPI_ERR_ARG);
    if (world.size > 1) {
        CHECK((odd ? MPI_Win_create_dynamic(MPI_INFO_NULL, world, &win)
                   : MPI_Win_allocate(1, 1, MPI_INFO_NULL, world, &base, &win)) == MPI_ERR_RMA_FLAVOR);
    }
    REQUIRE(MPI_Win_allocate(1, 1, MPI_INFO_NULL, world, &base, &win) == MPI_SUCCESS);
    CHECK(MPI_Win_fence(0, win) == MPI_SUCCESS);
    MPI_Win_free(&win);
}

TEST_CASE("allocated memory is as aligned as was asked") {
    const World world;
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "1048576");
    void* base = nullptr;
    MPI_Win win = MPI_WIN_NULL;
    MPI_Win_allocate(100, 1, info, world, &base, &win);
    CHECK(reinterpret_cast<std::uintptr_t>(base) % 1048576 == 0);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

TEST_CASE("constructors refuse bad arguments, and all ranks fail if one lacks memory") {
    const World world;
    void* base = nullptr;
    MPI_Win win = MPI_WIN_NULL;
    CHECK(MPI_Win_create(&base, -1, 1, MPI_INFO_NULL, world, &win) == MPI_ERR_SIZE);
    CHECK(MPI_Win_create(&base, 1, 0, MPI_INFO_NULL, world, &win) == MPI_ERR_DISP);
    CHECK(MPI_Win_allocate(1, 1, MPI_INFO_NULL, world, nullptr, &win) == MPI_ERR_ARG);
    CHECK(MPI_Win_allocate(world.rank == 0 ? INTPTR_MAX : 1, 1, MPI_INFO_NULL, world, &base, &win) == MPI_ERR_NO_MEM);
    if (flavors_for(world).back() != MPI_WIN_FLAVOR_SHARED) {
        CHECK(MPI_Win_allocate_shared(1, 1, MPI_INFO_NULL, world, &base, &win) == MPI_ERR_RMA_SHARED);
    }
    CHECK(win == MPI_WIN_NULL);
    const ErrorsReturn errors_return;
    CHECK(MPI_Win_free(&win) == MPI_ERR_WIN);
}

TEST_CASE("calls outside their epoch are refused") {
    const World world;
    const Ranks self(world, {world.rank});
    const TestWindow<int> win(world, MPI_WIN_FLAVOR_ALLOCATE, 1);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    int value = 0;
    const auto get = [&](int rank) { return MPI_Get(&value, 1, MPI_INT, rank, 0, 1, MPI_INT, win); };
    CHECK(get(0) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_unlock(0, win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_flush(0, win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_flush_all(win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_wait(win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_lock(0, 0, 0, win) == MPI_ERR_LOCKTYPE);
    CHECK(MPI_Win_fence(MPI_MODE_NOCHECK, win) == MPI_ERR_ASSERT);

    MPI_Win handle = win;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    CHECK(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_unlock_all(win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_fence(0, win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_start(self, 0, win) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_free(&handle) == MPI_ERR_RMA_SYNC);
    if (world.size > 1) CHECK(get(1) == MPI_ERR_RMA_SYNC);
    CHECK(MPI_Win_unlock(0, win) == MPI_SUCCESS);

    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(get(0) == MPI_ERR_RMA_SYNC);
}

TEST_CASE("operations with bad arguments are refused") {
    const World world;
    const TestWindow<int> win(world, MPI_WIN_FLAVOR_CREATE, 2);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    std::array<int, 3> data{1, 2, 3};
    int* const from = data.data();
    MPI_Win_fence(0, win);
    CHECK(MPI_Put(from, 1, MPI_INT, world.size, 0, 1, MPI_INT, win) == MPI_ERR_RANK);
    CHECK(MPI_Put(from, 3, MPI_INT, 0, 0, 3, MPI_INT, win) == MPI_ERR_RMA_RANGE);
    CHECK(MPI_Put(from, 1, MPI_INT, 0, 2, 1, MPI_INT, win) == MPI_ERR_RMA_RANGE);
    CHECK(MPI_Put(from, 1, MPI_INT, 0, -1, 1, MPI_INT, win) == MPI_ERR_RMA_RANGE);
    CHECK(MPI_Put(from, 1, MPI_INT, 0, MPI_Aint{1} << 62, 1, MPI_INT, win) == MPI_ERR_RMA_RANGE);
    CHECK(MPI_Put(from, 2, MPI_INT, 0, 0, 1, MPI_INT, win) == MPI_ERR_TRUNCATE);
    CHECK(MPI_Get(from, 1, MPI_INT, 0, 0, -1, MPI_INT, win) == MPI_ERR_COUNT);
    CHECK(MPI_Accumulate(from, 1, MPI_INT, 0, 0, 1, MPI_FLOAT, MPI_SUM, win) == MPI_ERR_TYPE);
    CHECK(MPI_Accumulate(from, 1, MPI_FLOAT, 0, 0, 1, MPI_FLOAT, MPI_BOR, win) == MPI_ERR_OP);
    CHECK(MPI_Accumulate(from, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, win) == MPI_ERR_OP);
    CHECK(MPI_Compare_and_swap(from, from + 1, from + 2, MPI_FLOAT, 0, 0, win) == MPI_ERR_TYPE);
    CHECK(MPI_Fetch_and_op(from, nullptr, MPI_INT, 0, 0, MPI_SUM, win) == MPI_ERR_BUFFER);
    CHECK(MPI_Win_attach(win, from, 4) == MPI_ERR_RMA_FLAVOR);
    CHECK(MPI_Put(from, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, win) == MPI_SUCCESS);
    MPI_Win_fence(0, win);
    CHECK(win.settled() == std::vector{0, 0});
}

TEST_CASE("a dynamic window exposes only what is attached") {
    const World world;
    constexpr int attached = 10'000;
    const TestWindow<int> win(world, MPI_WIN_FLAVOR_DYNAMIC, attached);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK(MPI_Win_attach(win, &win.values.back(), 8) == MPI_ERR_RMA_ATTACH);
    CHECK(MPI_Win_detach(win, &win.values.back()) == MPI_ERR_ARG);

    const int target = world.right;
    // A rank's own window refuses at once, and another's when the operation completes.
    const auto outcome = [&](int code) { return code != MPI_SUCCESS ? code : MPI_Win_flush(target, win); };
    std::vector<int> data(attached, 1);
    MPI_Win_lock_all(0, win);
    for (const int count : {2, attached}) {
        const MPI_Aint straddling = win.at(target, attached - 1);
        CHECK(outcome(MPI_Put(data.data(), count, MPI_INT, target, straddling, count, MPI_INT, win)) ==
              MPI_ERR_RMA_RANGE);
        CHECK(outcome(MPI_Get(data.data(), count, MPI_INT, target, straddling, count, MPI_INT, win)) ==
              MPI_ERR_RMA_RANGE);
    }
    CHECK(outcome(MPI_Put(data.data(), 1, MPI_INT, target, win.at(target), 1, MPI_INT, win)) == MPI_SUCCESS);
    MPI_Win_unlock_all(win);
    const std::vector<int> values = win.settled();
    CHECK(values.front() == 1);
    CHECK(values.back() == 0);

    MPI_Win_detach(win, win.values.data());
    MPI_Barrier(world);
    MPI_Win_lock_all(0, win);
    CHECK(outcome(MPI_Get(data.data(), 1, MPI_INT, target, win.at(target), 1, MPI_INT, win)) == MPI_ERR_RMA_RANGE);
    MPI_Win_unlock_all(win);
}

TEST_CASE("refusals by several targets fail one epoch, and not the next") {
    const World world;
    const TestWindow<int> win(world, MPI_WIN_FLAVOR_DYNAMIC, 1);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    for (int target = 0; target < world.size; ++target) {
        if (target != world.rank) MPI_Put(&world.rank, 1, MPI_INT, target, win.at(target, 1), 1, MPI_INT, win);
    }
    CHECK(MPI_Win_fence(0, win) == (world.size > 1 ? MPI_ERR_RMA_RANGE : MPI_SUCCESS));
    CHECK(MPI_Win_fence(0, win) == MPI_SUCCESS);
}
