// The ways by which entries reach the state: which locations they read, and what to call each in errors and in a saved file.
#pragma once

#include <map>
#include <set>

#include "frontend/export/location.h"

namespace weft::frontend {

class Paths {
 public:
  // An object that a call starts from.
  void add_root(lang::Object& object, const std::string& name);
  // Takes the location's value as it is now.
  void add(const Location& location, bool is_read);

  bool is_read(const Location& location) const { return read_.contains(location); }
  // Whether some entry reads a part of it.
  bool is_reached(const lang::Object& object) const;

  // Such as "model.blocks.0.weight": the shortest path, where names count for less than positions. Once all paths are in.
  std::string name_of(const Location& location);
  std::string name_of(const lang::Object& object);

 private:
  struct Step {
    std::string label;  // empty for one that a script does not spell
    int cost = 0;
    Value key = {};  // an object whose name is the label
  };
  struct Edge {
    Ref<lang::Object> holder;  // null for a root
    Step step;
    Ref<lang::Object> target;
  };
  struct Way {
    int cost;
    const Edge* edge;
  };

  static Step step_to(const Location& location);
  void add_closure(lang::Function& function);
  void find_ways();
  std::string extend(const lang::Object* holder, const Step& step);

  std::set<Location> known_;
  std::set<Location> read_;
  std::vector<Edge> edges_;
  std::map<const lang::Object*, Way> ways_;
  int depth_ = 0;
};

}  // namespace weft::frontend
