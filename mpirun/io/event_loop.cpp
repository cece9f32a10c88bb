#include "mpirun/io/event_loop.hpp"

#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace minimpi::launcher {
namespace {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using AsioDescriptor = asio::posix::basic_stream_descriptor<Executor>;
using AsioTimer =
    asio::basic_waitable_timer<std::chrono::steady_clock, asio::wait_traits<std::chrono::steady_clock>, Executor>;

/// Asio cannot cancel a completion that is already queued, so each checks that its owner still exists.
struct WhileAlive {
    std::weak_ptr<void> owner;
    Callback callback;

    void operator()(const boost::system::error_code&) const {
        if (!owner.expired()) callback();
    }
};

}  // namespace

struct EventLoop::State {
    asio::io_context context{1};
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
    const auto keep_running = asio::make_work_guard(state_->context);
    state_->context.run();
    throw std::logic_error("the event loop stopped");
}

void EventLoop::post(Callback callback) { asio::post(state_->context, std::move(callback)); }

struct Descriptor::State : AsioDescriptor {
    using AsioDescriptor::AsioDescriptor;
};

Descriptor::Descriptor(EventLoop& loop, UniqueFd fd)
    : state_(std::make_shared<State>(loop.state_->context.get_executor(), fd.release())) {
    state_->native_non_blocking(true);
}

int Descriptor::get() const { return state_->native_handle(); }

void Descriptor::when_readable(Callback callback) {
    state_->async_wait(AsioDescriptor::wait_read, WhileAlive{state_, std::move(callback)});
}

void Descriptor::when_writable(Callback callback) {
    state_->async_wait(AsioDescriptor::wait_write, WhileAlive{state_, std::move(callback)});
}

struct Timer::State : AsioTimer {
    using AsioTimer::AsioTimer;
};

void Timer::start(Seconds delay, Callback callback) {
    state_ = std::make_shared<State>(loop_.state_->context.get_executor());
    state_->expires_after(std::chrono::duration_cast<AsioTimer::duration>(delay));
    state_->async_wait(WhileAlive{state_, [this, expired = std::move(callback)] {
                                      cancel();
                                      expired();
                                  }});
}

struct Worker::Tasks {
    std::mutex mutex;
    std::condition_variable added;
    std::deque<Callback> queue;

    Callback take() {
        std::unique_lock lock(mutex);
        added.wait(lock, [this] { return !queue.empty(); });
        Callback task = std::move(queue.front());
        queue.pop_front();
        return task;
    }
};

Worker::Worker() : tasks_(std::make_shared<Tasks>()) {}

void Worker::add(Callback task) {
    {
        const std::lock_guard lock(tasks_->mutex);
        tasks_->queue.push_back(std::move(task));
    }
    tasks_->added.notify_one();
    if (std::exchange(started_, true)) return;
    std::thread([tasks = tasks_] {
        for (;;) tasks->take()();
    }).detach();
}

int write_fully(int fd, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(fd, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(written);
        } else if (errno == EAGAIN) {
            pollfd writable{fd, POLLOUT, 0};
            ::poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

namespace {

std::string resolve_to_text(const std::string& host) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (::getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) return "";
    std::string list;
    for (const addrinfo* entry = found; entry; entry = entry->ai_next) {
        std::array<char, NI_MAXHOST> address{};
        ::getnameinfo(entry->ai_addr, entry->ai_addrlen, address.data(), address.size(), nullptr, 0, NI_NUMERICHOST);
        list.append(list.empty() ? "" : ", ").append(address.data());
    }
    ::freeaddrinfo(found);
    return list;
}

}  // namespace

// The network is in trouble when this is called, so the name server may not answer either.
std::string addresses_of(const std::string& host) {
    const auto answer = std::make_shared<std::promise<std::string>>();
    std::future<std::string> awaited = answer->get_future();
    Worker().add([answer, host] { answer->set_value(resolve_to_text(host)); });
    return awaited.wait_for(std::chrono::seconds(1)) == std::future_status::ready ? awaited.get() : "";
}

}  // namespace minimpi::launcher
