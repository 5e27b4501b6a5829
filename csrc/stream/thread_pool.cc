#include "stream/thread_pool.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <thread>
#include <vector>

namespace geovis {
namespace {

// Waking a thread takes about this long on a busy machine, so it first looks out for more work.
constexpr std::chrono::microseconds kWatch{200};

template <class Ready>
void watch(Ready ready) {
  const auto end = std::chrono::steady_clock::now() + kWatch;
  while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

struct Job {
  const std::function<void(int)>& work;
  const int count;
  int next = 0;
  std::atomic<int> ended{0};
  std::exception_ptr error{};
};

}  // namespace

struct ThreadPool::Crew {
  const pid_t process = getpid();
  std::vector<std::thread> threads;

  std::mutex mutex;  // guards the rest, and the jobs
  std::condition_variable posted, ended;
  std::vector<Job*> jobs;  // those with a part that nobody has taken
  std::atomic<bool> wanted{false};
  bool stopping = false;

  void do_part(Job& job, std::unique_lock<std::mutex>& lock) {
    const int part = job.next++;
    if (job.next == job.count) jobs.erase(std::find(jobs.begin(), jobs.end(), &job));
    wanted = !jobs.empty();
    lock.unlock();
    std::exception_ptr error;
    try {
      job.work(part);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    if (!job.error) job.error.swap(error);
    if (++job.ended == job.count) ended.notify_all();
  }

  void serve() {
    for (;;) {
      watch([this] { return wanted.load(); });
      std::unique_lock lock(mutex);
      posted.wait(lock, [this] { return stopping || !jobs.empty(); });
      if (stopping) return;
      do_part(*jobs.front(), lock);
    }
  }

  ~Crew() {
    {
      const std::lock_guard lock(mutex);
      stopping = true;
    }
    posted.notify_all();
    for (std::thread& thread : threads) thread.join();
  }
};

ThreadPool::ThreadPool() = default;

ThreadPool::~ThreadPool() { forget_after_fork(); }

// A forked process has none of the threads, so it can neither use nor join them.
void ThreadPool::forget_after_fork() {
  if (crew_ && crew_->process != getpid()) static_cast<void>(crew_.release());
}

ThreadPool::Crew& ThreadPool::crew_of(int size) {
  const std::lock_guard lock(mutex_);
  forget_after_fork();
  if (!crew_) crew_ = std::make_unique<Crew>();
  while (static_cast<int>(crew_->threads.size()) < size)
    crew_->threads.emplace_back(&Crew::serve, crew_.get());
  return *crew_;
}

void ThreadPool::run(int count, const std::function<void(int)>& work) {
  Crew& crew = crew_of(count - 1);
  Job job{work, count};
  std::unique_lock lock(crew.mutex);
  crew.jobs.push_back(&job);
  crew.posted.notify_all();
  while (job.next < count) crew.do_part(job, lock);

  const auto finished = [&] { return job.ended == count; };
  lock.unlock();
  watch(finished);
  lock.lock();
  crew.ended.wait(lock, finished);
  lock.unlock();
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace geovis
