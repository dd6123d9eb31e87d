#pragma once

#include <span>
#include <vector>

#include "support/grouped.h"

namespace spvshrink::reduce {

// Shares out the blame for failed tests. Suspects are numbered from 0. Each is needed independently, with a probability
// of 1 - exp(-weight), and each clause lists suspects of which at least one is needed. This is group testing.
class Blame {
 public:
  using Suspect = uint32_t;
  using Clause = std::span<const Suspect>;

  // A clause must not be empty, or list a suspect twice.
  Blame(size_t suspects, std::span<const Clause> clauses);

  // Whether the clause says nothing new, since it holds all of another.
  bool is_implied(size_t clause) const { return implied_[clause]; }

  // Works out what follows from these weights, one per suspect and each above 0.
  void weigh(std::vector<float> weights);
  double weight(Suspect suspect) const { return weights_[suspect]; }
  // The suspect's part of the blame. The parts of a clause that overlaps no other add up to about 1.
  double share(Suspect suspect) const { return atoms_[atom_of_[suspect]].share_per_weight * weights_[suspect]; }
  // The same, less what its weight alone would have led one to expect.
  double surprise(Suspect suspect) const { return atoms_[atom_of_[suspect]].surprise_per_weight * weights_[suspect]; }

  // The chance that no suspect of a growing set is needed. It is 0 exactly if the set holds a whole clause.
  class Risk {
   public:
    explicit Risk(const Blame& blame);

    void add(Suspect suspect);
    // Adds a suspect that is in no clause.
    void add_weight(double weight) { weight_ += weight; }
    double chance() const;
    void clear();

   private:
    const Blame& blame_;
    std::vector<Suspect> members_;
    std::vector<bool> is_member_;
    std::vector<uint32_t> members_in_atom_;
    std::vector<double> weight_in_atom_;
    std::vector<uint32_t> atoms_in_clause_;
    std::vector<double> share_in_clause_;
    double weight_ = 0;
    double unblamed_ = 1;
    bool holds_a_clause_ = false;
  };

 private:
  // Suspects that are in the same clauses. Atom 0 is in none.
  struct Atom {
    uint32_t size = 0;
    uint32_t tightest_clause = 0;
    double share_per_weight = 0;
    double surprise_per_weight = 0;
  };

  void find_implied(const Grouped<uint32_t>& atoms_of, const Grouped<uint32_t>& clauses_of);
  std::vector<double> odds_of_atoms(const std::vector<double>& atom_weights) const;

  std::vector<uint32_t> atom_of_;
  std::vector<Atom> atoms_;
  std::vector<bool> implied_;
  Grouped<uint32_t> atoms_of_;  // These two leave out implied clauses.
  Grouped<uint32_t> clauses_of_;
  std::vector<float> weights_;
};

}  // namespace spvshrink::reduce
