// The service thread's event loop. This is the only file of the transport that sees Asio, whose headers are slow to
// compile. A task whose Wait is gone never runs.
#include "transports/tcp/service_thread.hpp"

#include <thread>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "support/service_thread.hpp"

namespace minimpi::transports::tcp {
namespace {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;
using Descriptor = asio::posix::basic_stream_descriptor<Executor>;

struct TimerWait {
    using Clock = std::chrono::steady_clock;

    TimerWait(asio::io_context& context, Clock::duration delay) : timer(context, delay) {}
    void finish() {}

    asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer;
};

/// Borrows its descriptor.
struct DescriptorWait {
    DescriptorWait(asio::io_context& context, int fd) : descriptor(context, fd) {}
    ~DescriptorWait() { finish(); }
    void finish() { descriptor.release(); }

    Descriptor descriptor;
};

}  // namespace

struct ServiceThread::Loop {
    explicit Loop(std::recursive_mutex& shared) : mutex(shared) {}

    template <class Kind>
    auto completion(const std::shared_ptr<Kind>& wait, Task task) {
        return [this, weak = std::weak_ptr(wait), task = std::move(task)](const boost::system::error_code&) {
            const std::shared_ptr<Kind> uncancelled = weak.lock();
            if (!uncancelled) return;
            uncancelled->finish();
            const std::lock_guard lock(mutex);
            task();
        };
    }

    Wait when_ready(int fd, Descriptor::wait_type readiness, Task task) {
        auto wait = std::make_shared<DescriptorWait>(context, fd);
        wait->descriptor.async_wait(readiness, completion(wait, std::move(task)));
        return wait;
    }

    std::recursive_mutex& mutex;
    asio::io_context context{1};
    std::thread thread;
};

ServiceThread::ServiceThread(std::recursive_mutex& mutex) : loop_(std::make_unique<Loop>(mutex)) {}

ServiceThread::~ServiceThread() { stop(); }

void ServiceThread::start() {
    loop_->thread = start_service_thread("tcp", [&context = loop_->context] { context.run(); });
}

void ServiceThread::stop() {
    loop_->context.stop();
    if (loop_->thread.joinable()) loop_->thread.join();
}

void ServiceThread::post(Task task) { asio::post(loop_->context, std::move(task)); }

ServiceThread::Wait ServiceThread::after(std::chrono::steady_clock::duration delay, Task task) {
    auto wait = std::make_shared<TimerWait>(loop_->context, delay);
    wait->timer.async_wait(loop_->completion(wait, std::move(task)));
    return wait;
}

ServiceThread::Wait ServiceThread::when_readable(int fd, Task task) {
    return loop_->when_ready(fd, Descriptor::wait_read, std::move(task));
}

ServiceThread::Wait ServiceThread::when_writable(int fd, Task task) {
    return loop_->when_ready(fd, Descriptor::wait_write, std::move(task));
}

}  // namespace minimpi::transports::tcp
