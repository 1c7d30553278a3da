//! Parses an expression into a tree of bounded depth.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;

use super::lexer::{CelToken, tokens};
use super::library::type_named;
use super::schema::is_reserved;
use super::value::Value;

pub enum Expr {
    Literal(Value),
    Name(String),
    Select {
        target: Box<Expr>,
        field: String,
        is_optional: bool,
    },
    Has(Box<Expr>, String),
    /// An operator goes by its symbol. A method's name starts with a dot, and its receiver is the first argument.
    /// `?` marks an optional member of a literal, and `{}` builds a message.
    Call(String, Vec<Expr>),
    List(Vec<Expr>),
    /// Keys and values in turn.
    Map(Vec<Expr>),
    /// A macro that binds variables, such as `all`.
    Loop {
        name: String,
        target: Box<Expr>,
        variables: Vec<String>,
        body: Vec<Expr>,
    },
}

pub struct Program {
    pub expr: Expr,
    pub uses_old_self: bool,
}

pub enum Unparsed {
    Syntax(String),
    TooDeep,
}

type Parse<T = Expr> = Result<T, Unparsed>;

const MAX_DEPTH: usize = 100;
const OPERATORS: [&[&str]; 5] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">=", "in"],
    &["+", "-"],
    &["*", "/", "%"],
];
const NAMESPACES: [&str; 9] = [
    "optional", "sets", "format", "strings", "lists", "ip", "math", "base64", "cel",
];

/// Bundles repeat their rules many times over, so each text is parsed once.
pub fn parse(text: &str) -> Rc<Parse<Program>> {
    thread_local!(static PARSED: RefCell<HashMap<String, Rc<Parse<Program>>>> = RefCell::default());
    PARSED.with_borrow_mut(|parsed| match parsed.get(text) {
        Some(program) => Rc::clone(program),
        None => Rc::clone(
            parsed
                .entry(text.to_owned())
                .or_insert(Rc::new(program(text))),
        ),
    })
}

fn program(text: &str) -> Parse<Program> {
    let tokens = tokens(text).map_err(Unparsed::Syntax)?;
    let mut parser = CelParser {
        tokens,
        at: 0,
        depth: 0,
        bound: Vec::new(),
        uses_old_self: false,
    };
    let expr = parser.expression()?;
    match parser.peek() {
        CelToken::End if is_within(&expr, MAX_DEPTH) => Ok(Program {
            expr,
            uses_old_self: parser.uses_old_self,
        }),
        CelToken::End => Err(Unparsed::TooDeep),
        _ => Err(parser.unexpected()),
    }
}

/// The parser's own count misses what chains add above a nested operand.
fn is_within(expr: &Expr, depth: usize) -> bool {
    let fits = |inner: &Expr| depth > 0 && is_within(inner, depth - 1);
    match expr {
        Expr::Literal(_) | Expr::Name(_) => true,
        Expr::Select { target, .. } | Expr::Has(target, _) => fits(target),
        Expr::Call(_, parts) | Expr::List(parts) | Expr::Map(parts) => parts.iter().all(fits),
        Expr::Loop { target, body, .. } => fits(target) && body.iter().all(fits),
    }
}

struct CelParser<'t> {
    tokens: Vec<(CelToken<'t>, &'t str)>,
    at: usize,
    depth: usize,
    /// Loop variables, which hide a namespace of the same name.
    bound: Vec<&'t str>,
    uses_old_self: bool,
}

impl<'t> CelParser<'t> {
    fn peek(&self) -> CelToken<'t> {
        self.tokens
            .get(self.at)
            .map_or(CelToken::End, |(token, _)| token.clone())
    }

    fn unexpected(&self) -> Unparsed {
        Unparsed::Syntax(format!(
            "unexpected {}",
            self.tokens.get(self.at).map_or("end", |(_, text)| text)
        ))
    }

    fn take(&mut self, symbol: &str) -> bool {
        let is_next = matches!(self.tokens.get(self.at), Some((CelToken::Symbol(next), _)) if *next == symbol);
        self.at += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, symbol: &str) -> Parse<()> {
        if self.take(symbol) {
            Ok(())
        } else {
            Err(self.unexpected())
        }
    }

    fn word(&mut self) -> Parse<&'t str> {
        let CelToken::Word(word) = self.peek() else {
            return Err(self.unexpected());
        };
        self.at += 1;
        Ok(word)
    }

    fn descend(&mut self) -> Parse<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            Err(Unparsed::TooDeep)
        } else {
            Ok(())
        }
    }

    fn expression(&mut self) -> Parse {
        self.descend()?;
        let mut expr = self.binary(0)?;
        if self.take("?") {
            let then = self.binary(0)?;
            self.expect(":")?;
            expr = Expr::Call("?:".into(), vec![expr, then, self.expression()?]);
        }
        self.depth -= 1;
        Ok(expr)
    }

    fn binary(&mut self, least_level: usize) -> Parse {
        let depth = self.depth;
        let mut left = self.unary()?;
        while let CelToken::Symbol(symbol) = self.peek()
            && let Some(level) =
                (least_level..OPERATORS.len()).find(|level| OPERATORS[*level].contains(&symbol))
        {
            self.at += 1;
            let right = self.binary(level + 1)?;
            match &mut left {
                // Chains of && and || stay flat, however long.
                Expr::Call(name, operands) if level < 2 && name == symbol => operands.push(right),
                _ => {
                    self.descend()?;
                    left = Expr::Call(symbol.into(), vec![left, right]);
                }
            }
        }
        self.depth = depth;
        Ok(left)
    }

    fn unary(&mut self) -> Parse {
        let depth = self.depth;
        let Some(symbol) = ["!", "-"].into_iter().find(|symbol| self.take(symbol)) else {
            return self.member();
        };
        if let ("-", CelToken::Integer(number)) = (symbol, self.peek())
            && let Some(negative) = 0_i64.checked_sub_unsigned(number)
        {
            self.at += 1;
            return self.suffixes(Expr::Literal(Value::Int(negative)));
        }
        if let ("-", CelToken::Literal(Value::Double(number))) = (symbol, self.peek()) {
            self.at += 1;
            return self.suffixes(Expr::Literal(Value::Double(-number)));
        }
        self.descend()?;
        // Two in a row cancel out.
        let is_doubled = self.take(symbol);
        let operand = self.unary()?;
        self.depth = depth;
        Ok(if is_doubled {
            operand
        } else {
            Expr::Call(symbol.into(), vec![operand])
        })
    }

    fn member(&mut self) -> Parse {
        let primary = self.primary()?;
        self.suffixes(primary)
    }

    fn suffixes(&mut self, mut target: Expr) -> Parse {
        let depth = self.depth;
        loop {
            if self.take(".") {
                let (is_optional, field) = (self.take("?"), self.word()?);
                target = if !is_optional && self.take("(") {
                    self.method(target, field)?
                } else {
                    Expr::Select {
                        target: target.into(),
                        field: field.into(),
                        is_optional,
                    }
                };
            } else if self.take("[") {
                let name = if self.take("?") { "[?]" } else { "[]" };
                target = Expr::Call(name.into(), vec![target, self.expression()?]);
                self.expect("]")?;
            } else {
                self.depth = depth;
                return Ok(target);
            }
            self.descend()?;
        }
    }

    fn method(&mut self, target: Expr, name: &str) -> Parse {
        let outer = self.bound.len();
        let most_variables = match name {
            "map" | "filter" | "optMap" | "optFlatMap" | "sortBy" => 1,
            "all" | "exists" | "exists_one" | "existsOne" | "transformList" | "transformMap"
            | "transformMapEntry" => 2,
            _ => 0,
        };
        while self.bound.len() < outer + most_variables
            && let Some(
                [
                    (CelToken::Word(variable), _),
                    (CelToken::Symbol(","), _),
                    ..,
                ],
            ) = self.tokens.get(self.at..)
        {
            self.bound.push(variable);
            self.at += 2;
        }
        let mut arguments = self.arguments()?;
        let variables: Vec<String> = self.bound.drain(outer..).map(String::from).collect();
        if most_variables > 0 {
            let takes_filter = name == "map" || name.starts_with("transform");
            if variables.len() <= usize::from(name.starts_with("transform"))
                || !(1..=1 + usize::from(takes_filter)).contains(&arguments.len())
            {
                return Err(Unparsed::Syntax(format!(
                    "{name}() takes a variable's name and then an expression"
                )));
            }
            return Ok(Expr::Loop {
                name: name.into(),
                target: target.into(),
                variables,
                body: arguments,
            });
        }
        if let Expr::Name(space) = &target
            && NAMESPACES.contains(&space.as_str())
            && (!self.bound.contains(&space.as_str())
                || name == "isCanonical" && arguments.len() == 1)
        {
            return Ok(Expr::Call(format!("{space}.{name}"), arguments));
        }
        arguments.insert(0, target);
        Ok(Expr::Call(format!(".{name}"), arguments))
    }

    fn arguments(&mut self) -> Parse<Vec<Expr>> {
        let mut arguments = Vec::new();
        while !self.take(")") {
            if !arguments.is_empty() {
                self.expect(",")?;
            }
            arguments.push(self.expression()?);
        }
        Ok(arguments)
    }

    fn primary(&mut self) -> Parse {
        let literal = match self.peek() {
            CelToken::Literal(value) => value,
            CelToken::Integer(number) => {
                Value::Int(number.try_into().map_err(|_| self.unexpected())?)
            }
            _ if self.take("(") => {
                return self
                    .expression()
                    .and_then(|inner| self.expect(")").map(|()| inner));
            }
            _ if self.take("[") => return self.collection("]"),
            _ if self.take("{") => return self.collection("}"),
            _ => return self.named(),
        };
        self.at += 1;
        Ok(Expr::Literal(literal))
    }

    fn named(&mut self) -> Parse {
        self.take(".");
        if let Some(qualified) = self.qualified_name() {
            return qualified;
        }
        let name = self.word()?;
        if is_reserved(name) {
            return Err(Unparsed::Syntax(format!("{name} is a reserved word")));
        }
        if !self.take("(") {
            self.uses_old_self |= name == "oldSelf";
            return Ok(Expr::Name(name.into()));
        }
        let mut arguments = self.arguments()?;
        if name != "has" {
            return Ok(Expr::Call(name.into(), arguments));
        }
        match arguments.pop() {
            Some(Expr::Select { target, field, .. }) if arguments.is_empty() => {
                Ok(Expr::Has(target, field))
            }
            _ => Err(Unparsed::Syntax(
                "has() takes one field, as in has(self.name)".into(),
            )),
        }
    }

    /// A type whose name has dots, or a message of that type.
    fn qualified_name(&mut self) -> Option<Parse> {
        let length = match self.peek() {
            CelToken::Word(word) if self.bound.contains(&word) => return None,
            CelToken::Word("google") => 5,
            CelToken::Word("net") => 3,
            _ => return None,
        };
        let name: String = self
            .tokens
            .get(self.at..self.at + length)?
            .iter()
            .map(|(_, text)| *text)
            .collect();
        let is_message = matches!(
            self.tokens.get(self.at + length),
            Some((CelToken::Symbol("{"), _))
        );
        if let Some(message) = name.strip_prefix("google.protobuf.").filter(|_| is_message) {
            self.at += length + 1;
            return Some(self.message(message));
        }
        type_named(&name)?;
        self.at += length;
        Some(Ok(Expr::Name(name)))
    }

    fn message(&mut self, name: &str) -> Parse {
        let mut parts = vec![Expr::Literal(Value::text(name))];
        self.members("}", |parser| {
            parser.word()?;
            parser.expect(":")?;
            parts.push(parser.expression()?);
            Ok(())
        })?;
        Ok(Expr::Call("{}".into(), parts))
    }

    fn members(
        &mut self,
        close: &str,
        mut member: impl FnMut(&mut Self) -> Parse<()>,
    ) -> Parse<()> {
        while !self.take(close) {
            member(self)?;
            if !self.take(",") {
                return self.expect(close);
            }
        }
        Ok(())
    }

    fn collection(&mut self, close: &str) -> Parse {
        let mut parts = Vec::new();
        self.members(close, |parser| {
            let is_optional = parser.take("?");
            if close == "}" {
                parts.push(parser.expression()?);
                parser.expect(":")?;
            }
            let value = parser.expression()?;
            parts.push(if is_optional {
                Expr::Call("?".into(), vec![value])
            } else {
                value
            });
            Ok(())
        })?;
        Ok(if close == "}" {
            Expr::Map(parts)
        } else {
            Expr::List(parts)
        })
    }
}
