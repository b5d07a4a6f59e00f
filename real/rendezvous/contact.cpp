#include "real/rendezvous/contact.hpp"

#include <fmt/core.h>

#include <future>
#include <thread>

#include "real/rendezvous/messages.hpp"
#include "real/rendezvous/own_servers.hpp"

namespace tutti::real {
namespace {

using Duration = std::chrono::duration<double>;

constexpr Duration max_pause{0.25};
constexpr Duration time_for_a_guess{1};

// The addresses to try in turn, which are the same on all ranks.
std::vector<std::string> places_to_meet(const Settings& settings) {
  constexpr int spare_ports = 7;
  std::vector<std::string> places{settings.rendezvous};
  for (int i = 0; settings.port_is_a_guess && i < spare_ports; ++i) {
    const std::uint16_t port = port_derived_from(fmt::format("{} {}", i, settings.job));
    places.push_back(join_address({split_address(settings.rendezvous).host, port}));
  }
  return places;
}

class Seeker {
 public:
  Seeker(Loop& loop, const Settings& settings) : loop_(loop), settings_(settings) {}

  Contact reach() {
    const auto start = std::chrono::steady_clock::now();
    const auto passed = [&] { return Duration{std::chrono::steady_clock::now() - start}; };
    const Duration timeout{settings_.timeout.value};
    const std::vector<std::string> places = places_to_meet(settings_);
    stop_unused_servers(places);
    std::vector<std::string> errors(places.size());
    Duration pause{0.002};
    // Ranks that come early try the spare ports one by one, since these are rarely needed.
    for (std::size_t tried = settings_.may_serve ? places.size() : 1;; ++tried) {
      for (std::size_t i = 0; i < std::min(tried, places.size()); ++i) {
        const Duration limit =
            places.size() > 1 ? std::max(time_for_a_guess, passed() / 8) : timeout - passed();
        if (settings_.may_serve) served_ = served_at(places[i], settings_, false);
        std::optional<Contact> contact = try_at(places[i], limit, errors[i]);
        if (!contact && settings_.may_serve && !served_ && start_serving(places[i]))
          contact = try_at(places[i], timeout, errors[i]);
        if (!contact) continue;
        contact->served = served_;
        return std::move(*contact);
      }
      if (passed() > timeout) {
        throw CommunicationError(fmt::format(
            "cannot reach the rendezvous at {} within {}: {}; rank 0 or the launcher should serve "
            "it",
            settings_.rendezvous, to_string(settings_.timeout), errors.front()));
      }
      throw_if_interrupted("connect");
      std::this_thread::sleep_for(pause);
      pause = std::min(2 * pause, max_pause);
    }
  }

 private:
  using Outcome = std::variant<Problem, Contact>;

  Outcome connect_to(const Address& address, Seconds limit) {
    // After an interruption the handler outlives this function, so it shares the promise.
    const auto outcome = std::make_shared<std::promise<Outcome>>();
    std::future<Outcome> done = outcome->get_future();
    const Credentials credentials{settings_.token, std::string{rendezvous_purpose},
                                  !settings_.may_be_public()};
    open_connection(loop_, {.address = address, .limit = limit, .credentials = credentials},
                    [outcome](const StreamPtr& stream, Problem problem) {
                      if (problem) return outcome->set_value(problem);
                      outcome->set_value(Contact{stream, Address::near_end(stream->socket()),
                                                 Address::far_end(stream->socket())});
                    });
    do {
      throw_if_interrupted("connect");
    } while (done.wait_for(Duration{detail::time_between_asks.value}) != std::future_status::ready);
    return done.get();
  }

  std::optional<Contact> try_at(const std::string& place, Duration limit, std::string& error) {
    std::vector<Address> addresses;
    try {
      addresses = Address::resolve(place);
    } catch (const InputError& unknown) {
      error = unknown.what();  // Schedulers publish a host's name only once it is up.
    }
    for (const Address& address : addresses) {
      // This rank would have to listen on the same network, so it need not wait to find that out.
      if (settings_.interfaces.empty()) check_exposure(address, settings_.may_be_public());
      Outcome outcome =
          connect_to(address, {std::max(limit / addresses.size(), max_pause).count()});
      if (auto* contact = std::get_if<Contact>(&outcome)) return std::move(*contact);
      const Problem problem = std::get<Problem>(outcome);
      error = problem.text();
      // A server that is just closing has no known user. A port that nobody reserved may be
      // another's.
      using Kind = Problem::Kind;
      if (problem.kind == Kind::closed || problem.kind == Kind::system ||
          problem.kind == Kind::unknown_user || settings_.port_is_a_guess) {
        continue;
      }
      throw CommunicationError(fmt::format("refused by the rendezvous at {}: {}", place, error));
    }
    return std::nullopt;
  }

  bool start_serving(const std::string& place) {
    std::vector<Address> addresses;
    try {
      addresses = Address::resolve(place);
      if (addresses.front().is_here()) served_ = served_at(place, settings_, true);
    } catch (const InputError&) {
      if (!addresses.empty() && !settings_.port_is_a_guess) throw;
    }
    return served_ != nullptr;
  }

  Loop& loop_;
  const Settings& settings_;
  std::shared_ptr<RendezvousServer> served_;
};

}  // namespace

Contact reach_rendezvous(Loop& loop, const Settings& settings) {
  return Seeker{loop, settings}.reach();
}

void throw_if_interrupted(std::string_view function) {
  if (detail::Interruptible::is_interrupted())
    throw CommunicationError(fmt::format("{} was interrupted", function));
}

}  // namespace tutti::real
