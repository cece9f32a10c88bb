// Catch2's assertions are not thread-safe, so threads count their faults.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

inline constexpr int thread_count = 4;

/// Runs `body` on several threads, and returns the sum of what it returns.
inline int faults_of(const std::function<int(int)>& body) {
    std::atomic<int> faults = 0;
    std::vector<std::thread> threads;
    threads.reserve(thread_count);
    for (int thread = 0; thread < thread_count; ++thread) threads.emplace_back([&, thread] { faults += body(thread); });
    for (std::thread& thread : threads) thread.join();
    return faults;
}
