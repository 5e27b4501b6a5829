// Threads that stay between pushes, because starting one takes as long as several streams' step.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

namespace geovis {

class ThreadPool {
 public:
  ThreadPool();
  ~ThreadPool();

  // Calls work(0) to work(count - 1), and rethrows the first error once all have ended. The caller
  // works too, so it never waits for a thread to come free. Several threads may call this at once.
  void run(int count, const std::function<void(int)>& work);

 private:
  struct Crew;

  Crew& crew_of(int size);
  void forget_after_fork();

  std::mutex mutex_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace geovis
