//! The functions that the server declares.

use super::library::FORMATS;
use super::schema::{INT, STRING, Type};

/// Overloads are separated by `|`, and each is `PARAMETER… RESULT`. `takes` and `gives` explain the words that are not
/// the names of types.
pub fn overloads(name: &str) -> Option<&'static str> {
    Some(match name {
        "!" => "bool bool",
        "+" => {
            "int int int|uint uint uint|double double double|string string string|bytes bytes bytes|list same joined|\
             duration duration duration|timestamp duration timestamp|duration timestamp timestamp"
        }
        "-" => {
            "int int|double double|int int int|uint uint uint|double double double|duration duration duration|\
             timestamp duration timestamp|timestamp timestamp duration"
        }
        "*" | "/" => "int int int|uint uint uint|double double double",
        "%" => "int int int|uint uint uint",
        "<" | "<=" | ">" | ">=" => {
            "number number bool|string string bool|bytes bytes bool|bool bool bool|duration duration bool|\
             timestamp timestamp bool"
        }
        "size" | ".size" => "string int|list int|map int|bytes int",
        "int" => "number int|string int|timestamp int|duration int",
        "uint" => "number uint|string uint",
        "double" => "number double|string double",
        "bool" => "bool bool|string bool",
        "bytes" => "bytes bytes|string bytes",
        "string" => {
            "string string|number string|bool string|bytes string|duration string|timestamp string|ip string|cidr string"
        }
        "duration" => "string duration|duration duration|int duration",
        "timestamp" => "string timestamp|timestamp timestamp|int timestamp",
        "type" => "_ type",
        "dyn" => "_ dyn",
        "matches" | ".matches" | ".contains" | ".startsWith" | ".endsWith" => "string string bool",
        ".lowerAscii" | ".upperAscii" | ".trim" | "strings.quote" => "string string",
        ".charAt" => "string int string",
        ".indexOf" | ".lastIndexOf" => "string string int|string string int int|list item int",
        ".substring" => "string int string|string int int string",
        ".replace" => "string string string string|string string string int string",
        ".split" | ".findAll" => "string string strings|string string int strings",
        ".find" => "string string string",
        ".join" => "strings string|strings string string",
        ".format" => "string list string",
        ".isSorted" => "ordered bool",
        ".min" | ".max" => "ordered inner",
        ".sum" => "amounts inner",
        ".sort" => "ordered same",
        ".distinct" | ".reverse" => "list same",
        ".slice" => "list int int same",
        ".flatten" => "lists inner|list int dyns",
        ".first" | ".last" => "list inner?",
        ".includes" => "_ _ bool",
        "lists.range" => "int ints",
        "sets.contains" | "sets.equivalent" | "sets.intersects" => "list same bool",
        "optional.of" | "optional.ofNonZeroValue" => "_ same?",
        "optional.none" => "free?",
        "optional.unwrap" | ".unwrapOpt" => "optionals held",
        ".hasValue" => "optional bool",
        ".value" | "?" => "optional inner",
        ".orValue" => "optional item either",
        ".or" => "optional same joined",
        "isURL" | "isIP" | "isCIDR" | "isQuantity" | "ip.isCanonical" => "string bool",
        "url" => "string url",
        ".getScheme" | ".getHost" | ".getHostname" | ".getPort" | ".getEscapedPath" => "url string",
        ".getQuery" => "url query",
        "ip" => "string ip",
        "cidr" => "string cidr",
        ".family" => "ip int",
        ".isUnspecified"
        | ".isLoopback"
        | ".isLinkLocalMulticast"
        | ".isLinkLocalUnicast"
        | ".isGlobalUnicast" => "ip bool",
        ".containsIP" => "cidr ip bool|cidr string bool",
        ".containsCIDR" => "cidr cidr bool|cidr string bool",
        ".ip" => "cidr ip",
        ".masked" => "cidr cidr",
        ".prefixLength" => "cidr int",
        "quantity" => "string quantity",
        ".isInteger" => "quantity bool",
        ".asInteger" | "sign" => "quantity int",
        ".asApproximateFloat" => "quantity double",
        ".add" | ".sub" => "quantity quantity quantity|quantity int quantity",
        ".isGreaterThan" | ".isLessThan" => "quantity quantity bool|semver semver bool",
        ".compareTo" => "quantity quantity int|semver semver int",
        "isSemver" => "string bool|string bool bool",
        "semver" => "string semver|string bool semver",
        ".major" | ".minor" | ".patch" => "semver int",
        "format.named" => "string format?",
        ".validate" => "format string strings?",
        ".getHours" | ".getMinutes" | ".getSeconds" | ".getMilliseconds" => {
            "duration int|timestamp int|timestamp string int"
        }
        ".getFullYear" | ".getMonth" | ".getDate" | ".getDayOfMonth" | ".getDayOfWeek"
        | ".getDayOfYear" => "timestamp int|timestamp string int",
        ".path" | ".group" | ".resource" | ".subresource" | ".namespace" | ".name"
        | ".fieldSelector" | ".labelSelector" | ".check" => "authorizer string authorizer",
        ".serviceAccount" => "authorizer string string authorizer",
        ".allowed" | ".errored" => "authorizer bool",
        ".reason" | ".error" => "authorizer string",
        _ if name
            .strip_prefix("format.")
            .is_some_and(|format| FORMATS.contains(&format)) =>
        {
            "format"
        }
        _ => return None,
    })
}

/// The fault in a call of a name that has no overloads.
pub fn unknown(name: &str) -> String {
    let shown = name.trim_start_matches('.');
    if overloads(shown).is_some() {
        format!("{shown} is a function, not a method; write {shown}(value)")
    } else if overloads(&format!(".{shown}")).is_some() {
        format!("{shown} is a method, not a function; write value.{shown}()")
    } else {
        let advice = meant_by(name)
            .map(|meant| format!("; did you mean {meant}?"))
            .unwrap_or_default();
        format!("there is no function {shown}{advice}")
    }
}

/// What a name borrowed from another language, or from a library that servers do not load, is called here.
fn meant_by(name: &str) -> Option<&'static str> {
    Some(match name.trim_start_matches('.') {
        "len" | "length" | "isEmpty" => "size",
        "any" | "some" => "exists",
        "every" => "all",
        "startswith" | "starts_with" | "hasPrefix" => "startsWith",
        "endswith" | "ends_with" | "hasSuffix" => "endsWith",
        "lower" | "toLower" | "toLowerCase" => "lowerAscii",
        "upper" | "toUpper" | "toUpperCase" => "upperAscii",
        "match" => "matches",
        "isUrl" => "isURL",
        "isIp" => "isIP",
        "math.greatest" => "[a, b].max()",
        "math.least" => "[a, b].min()",
        _ => return None,
    })
}

/// The result of a call, or `None` when no overload takes these arguments.
pub fn result<'a>(overloads: &'static str, arguments: &[Type<'a>]) -> Option<Type<'a>> {
    let (first, last) = (
        arguments.first().unwrap_or(&Type::Any),
        arguments.last().unwrap_or(&Type::Any),
    );
    let applied = |overload: &'static str| {
        let mut words = overload.split(' ');
        let result = words.next_back()?;
        let fits = arguments.iter().all(|argument| {
            words
                .next()
                .is_some_and(|word| takes(word, argument, first))
        });
        (fits && words.next().is_none()).then(|| gives(result, first, last))
    };
    let is_sure = !arguments
        .iter()
        .any(|argument| matches!(argument, Type::Any | Type::Free));
    overloads.split('|').filter_map(applied).reduce(|a, b| {
        if is_sure || a.is_same(&b) {
            a.join(&b)
        } else {
            Type::Any
        }
    })
}

fn takes(parameter: &'static str, argument: &Type<'_>, first: &Type<'_>) -> bool {
    match (parameter, argument) {
        ("same", _) => argument.agrees(first),
        ("item", _) => argument.agrees(&first.inner()),
        ("ordered", Type::List(item)) => item.is_ordered(),
        ("amounts", Type::List(item)) => {
            matches!(item.name(), "dyn" | "int" | "uint" | "double" | "duration")
        }
        ("strings", Type::List(item)) => item.agrees(&STRING),
        ("lists", Type::List(item)) => matches!(item.name(), "dyn" | "list"),
        ("optionals", Type::List(item)) => matches!(item.name(), "dyn" | "optional"),
        ("number", Type::Simple("int" | "uint" | "double")) | ("_", _) => true,
        _ => argument.is_dynamic() || parameter == argument.name(),
    }
}

fn gives<'a>(result: &'static str, first: &Type<'a>, last: &Type<'a>) -> Type<'a> {
    // A dynamic argument says nothing of what it holds.
    let inner = |of: &Type<'a>| {
        if matches!(of, Type::Dyn) {
            Type::Free
        } else {
            of.inner()
        }
    };
    match result {
        "same" => first.clone(),
        "inner" => inner(first),
        "joined" if first.is_dynamic() != last.is_dynamic() => {
            if first.is_dynamic() { last } else { first }.clone()
        }
        "joined" => first.clone().join(last),
        "either" => inner(first).join(last),
        "held" => Type::List(inner(&inner(first)).into()),
        "dyn" => Type::Dyn,
        "free" => Type::Free,
        "dyns" => Type::List(Type::Dyn.into()),
        "ints" => Type::List(INT.into()),
        "strings" => Type::List(STRING.into()),
        "query" => Type::Map(STRING.into(), Type::List(STRING.into()).into()),
        name => name.strip_suffix('?').map_or(Type::Simple(name), |held| {
            Type::Optional(gives(held, first, last).into())
        }),
    }
}
