// The top level of a file: imports, inline nets, and the choice between the two syntaxes.
#include "bend/syntax/parser.hpp"
#include "net/parse.hpp"

namespace warpfold::bend {
namespace {

// item = name [ "as" name ]
Import parse_item(Scanner& scanner, const std::string& path) {
  Import import{path, scanner.name("a name to import"), {}};
  if (import.name.name.ends_with(".bend")) {
    throw SourceError(import.name.span, "leave '.bend' out of an import");
  }
  if (!scanner.at_end() && !scanner.at_start_of_line() && scanner.take_word("as")) {
    import.alias = scanner.name("a name after 'as'").name;
  }
  return import;
}

// items = item | "(" { item [ "," ] } ")"
std::vector<Import> parse_items(Scanner& scanner, const std::string& path) {
  std::vector<Import> items;
  const Span opening = scanner.here();
  if (scanner.take("(")) {
    while (scanner.before(")", opening)) {
      items.push_back(parse_item(scanner, path));
      scanner.take(",");
    }
  } else {
    items.push_back(parse_item(scanner, path));
    if (scanner.at(",")) scanner.fail("put several names in parentheses: import (a, b)");
  }
  return items;
}

// from = "from" path "import" ( "*" | items )
std::vector<Import> parse_from(Scanner& scanner) {
  const std::string path = scanner.name("a path").name;
  if (!scanner.take_word("import")) scanner.fail_expected("'import'");
  const Span star = scanner.here();
  if (scanner.take("*")) return {{path, {{}, star}, {}}};
  return parse_items(scanner, path);
}

// import = "import" items, where each name is a path
std::vector<Import> parse_import(Scanner& scanner) {
  std::vector<Import> items = parse_items(scanner, {});
  for (Import& item : items) {
    std::string& name = item.name.name;
    const std::size_t slash = name.rfind('/');
    if (slash == std::string::npos) continue;
    if (slash + 1 == name.size()) {
      throw SourceError(item.name.span,
                        "this path ends in '/'; to import all the files of a "
                        "folder, write 'from FOLDER import *'");
    }
    item.path = name.substr(0, slash);
    name.erase(0, slash + 1);
  }
  return items;
}

void skip_net_blanks(Scanner& scanner) {
  while (scanner.at("//"))
    scanner.advance(std::min(scanner.rest().find('\n'), scanner.rest().size()));
}

// Finds only where a tree ends; net::parse_net judges what is in it.
void skip_tree(Scanner& scanner) {
  std::vector<Span> openings;
  do {
    skip_net_blanks(scanner);
    const std::uint32_t begin = scanner.skip();
    if (scanner.take("(") || scanner.take("{") || scanner.take("$(") || scanner.take("?(")) {
      openings.push_back(scanner.since(begin));
    } else if (!openings.empty() && (scanner.at_end() || scanner.at(")") || scanner.at("}"))) {
      const Span& opening = openings.back();
      scanner.close(opening.file->text()[opening.begin] == '{' ? "}" : ")", opening);
      openings.pop_back();
    } else if (scanner.at_end()) {
      scanner.fail_expected("a net");
    } else {
      const std::size_t end = scanner.at("[") ? scanner.rest().find_first_of("](){}\n", 1)
                                              : scanner.rest().find_first_of(" \t\n(){}~&#", 1);
      scanner.advance(std::min(end, scanner.rest().size()));
      if (scanner.peek() == ']') scanner.advance(1);
    }
  } while (!openings.empty());
}

// net = tree { "&" [ "!" ] tree "~" tree }
Span skip_net(Scanner& scanner) {
  const std::uint32_t begin = scanner.skip();
  skip_tree(scanner);
  for (;;) {
    const Span net = scanner.since(begin);
    skip_net_blanks(scanner);
    if (!scanner.take("&!") && !scanner.take("&")) return net;
    skip_tree(scanner);
    skip_net_blanks(scanner);
    scanner.expect("~", "between the two trees");
    skip_tree(scanner);
  }
}

void refuse_bend_comments(const Span& net) {
  const std::string_view text = net.file->text().substr(0, net.end);
  for (std::size_t at = net.begin; at < text.size(); ++at) {
    if (text.substr(at).starts_with("//")) {
      at = std::min(text.find('\n', at), text.size());
    } else if (text[at] == '#') {
      const auto begin = static_cast<std::uint32_t>(at);
      throw SourceError({net.file, begin, begin + 1}, "inside a net, comments begin with '//'");
    }
  }
}

// inline net = "hvm" name [ "->" type ] ":" net
Definition parse_inline_net(Scanner& scanner) {
  Binder name = scanner.name("the definition's name");
  Definition definition{std::move(name.name), name.span};
  if (scanner.take("->")) definition.type = parse_type(scanner, Syntax::kImp);
  scanner.expect(":", "before the net");
  const Span text = skip_net(scanner);
  refuse_bend_comments(text);
  InlineNet& body = definition.net.emplace();
  body.net = net::parse_net(text, [&](std::string_view reference, Span span) {
    body.references.push_back({std::string(reference), span});
    return static_cast<std::uint32_t>(body.references.size() - 1);
  });
  return definition;
}

}  // namespace

// file = { from | import | "type" data type | "object" object | inline net | "def" imp definition
//        | fun definition }
Module parse_module(const SourceFile& file, Terms& terms) {
  Parser parser{Scanner(file), terms};
  Scanner& scanner = parser.scanner;
  Module module;
  const auto add_imports = [&](const std::vector<Import>& imports) {
    module.imports.insert(module.imports.end(), imports.begin(), imports.end());
  };
  while (!scanner.at_end()) {
    if (scanner.take_word("def")) {
      module.definitions.push_back(parse_imp_definition(parser));
    } else if (scanner.take_word("type")) {
      module.types.push_back(parse_data_type(scanner));
    } else if (scanner.take_word("object")) {
      module.types.push_back(parse_object(scanner));
    } else if (scanner.take_word("hvm")) {
      module.definitions.push_back(parse_inline_net(scanner));
    } else if (scanner.take_word("from")) {
      add_imports(parse_from(scanner));
    } else if (scanner.take_word("import")) {
      add_imports(parse_import(scanner));
    } else {
      module.definitions.push_back(parse_fun_definition(parser));
      if (std::string_view("+*%<>&|^").find(scanner.next()) != std::string_view::npos) {
        scanner.fail("outside 'def', an operator comes before its operands: (+ a b)");
      }
    }
    scanner.take(";");
  }
  module.named_calls = std::move(parser.named_calls);
  return module;
}

}  // namespace warpfold::bend
