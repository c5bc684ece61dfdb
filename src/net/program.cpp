#include "net/program.hpp"

#include "net/safety.hpp"

namespace warpfold::net {

Program::Program()
    : words{static_cast<uint32>(Opcode::kHalt), 0, 0, static_cast<uint32>(Opcode::kReduce), 0, 0} {}

Code Program::code() const {
  return {words.data(),     constants.data(),      functions.data(), constructors.data(),
          templates.data(), template_ports.data(), late_rules};
}

Port Program::leaf(Tree tree) const {
  if (tree.kind == Kind::kReference) return references[tree.value];
  return tree.kind == Kind::kNumber ? tree.value : kEraserPort;
}

void Program::add_template(const Net& net, uint32 origin, uint32 entry) {
  templates.push_back({template_ports.size(), static_cast<uint32>(net.redexes.size()),
                       static_cast<uint32>(net.nodes.size()), net.wire_count, entry});
  const auto add = [&](Tree tree) {
    if (tree.kind == Kind::kWire) {
      template_ports.push_back(Port{tree.value} * 16);
    } else if (is_node(tree.kind)) {
      const Port label = tree.kind == Kind::kOperator ? label_for(origin) : 0;
      template_ports.push_back(label << 48 | (Port{net.wire_count} + tree.value) * 16 |
                               static_cast<Port>(tag_for(tree.kind)));
    } else {
      template_ports.push_back(leaf(tree));
    }
  };
  add(net.root);
  for (const Redex& redex : net.redexes) {
    add(redex.left);
    add(redex.right);
  }
  for (const Node& node : net.nodes) {
    add(node.left);
    add(node.right);
  }
}

Tree leaf_tree(Port port) {
  if (tag_of(port) == Tag::kReference) return {Kind::kReference, definition_of(port)};
  return port == kEraserPort ? Tree{} : Tree{Kind::kNumber, static_cast<Number>(port)};
}

Program plain_program(const Book& book) {
  Program program;
  const std::vector<bool> unsafe = find_unsafe(book);
  const auto count = static_cast<uint32>(book.definitions.size());
  for (uint32 index = 0; index < count; ++index) {
    program.references.push_back(make_reference(index, unsafe[index], 0));
  }
  for (uint32 index = 0; index < count; ++index) {
    program.add_template(book.definitions[index].net, index, kNoFunction);
  }
  // Erasures and annihilations come first.
  for (Tag a : {Tag::kReference, Tag::kNumber, Tag::kCon, Tag::kDup, Tag::kOperator}) {
    for (Tag b : {Tag::kCon, Tag::kDup, Tag::kOperator, Tag::kSwitch}) {
      if (a == b || (a == Tag::kNumber && b < Tag::kOperator)) continue;
      program.late_rules |= uint64{1} << (static_cast<int>(a) * 8 + static_cast<int>(b));
    }
  }
  return program;
}

}  // namespace warpfold::net
