// What ranks publish for each other to look up: contact data and service names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mpirun/control.hpp"
#include "oob/names.hpp"
#include "support/posix.hpp"

namespace minimpi::launcher {

/// All contacts that have been published. A host that asks for one gets all that it has not had yet, so each contact
/// goes to each host at most once.
class ContactBook {
public:
    using Send = std::function<void(std::size_t host, oob::Contacts)>;

    explicit ContactBook(Send send) : send_(std::move(send)) {}

    void add(oob::Contact contact);
    void look_up(ProcessName peer, std::size_t host);

private:
    void send_news(std::size_t host);

    Send send_;
    /// In the order of arrival.
    std::vector<oob::Contact> contacts_;
    std::map<ProcessName, std::size_t> position_;
    /// For each host, how many of `contacts_` it has been sent.
    std::map<std::size_t, std::size_t> sent_;
    std::map<ProcessName, std::vector<std::size_t>> hosts_waiting_;
};

/// Answers a job's requests about names. Those of a spawned job go to the agent of its parent, and so in the end to the
/// first mpirun, which holds the names of the whole family.
class NameService {
public:
    /// `parent_agent` is empty if there is none.
    explicit NameService(std::string parent_agent) : parent_agent_(std::move(parent_agent)) {}

    /// Waits for the parent's answer.
    oob::NameReply serve(const oob::NameRequest& request);

private:
    std::string parent_agent_;
    /// From the first request on. When it closes, the parent's agent withdraws this job's names.
    UniqueFd to_parent_;
    oob::NameTable table_;
};

}  // namespace minimpi::launcher
