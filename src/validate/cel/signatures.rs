//! The functions that the server declares.

use super::schema::Type;

/// Overloads are separated by `|`, and each is `PARAMETER… RESULT`. As a parameter, `_` is anything. As a result,
/// `same` is the first argument's type, `inner` is what that holds, and `strings` is a list of strings.
pub fn overloads(name: &str) -> Option<&'static str> {
    Some(match name {
        "!" => "bool bool",
        "+" => {
            "int int int|uint uint uint|double double double|string string string|bytes bytes bytes|list list list|\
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
        ".indexOf" | ".lastIndexOf" => "string string int|string string int int|list _ int",
        ".substring" => "string int string|string int int string",
        ".replace" => "string string string string|string string string int string",
        ".split" | ".findAll" => "string string strings|string string int strings",
        ".find" => "string string string",
        ".join" => "list string|list string string",
        ".format" => "string list string",
        ".isSorted" => "list bool",
        ".sum" | ".min" | ".max" => "list inner",
        ".sort" | ".distinct" => "list same",
        ".reverse" => "list same|string same",
        ".slice" => "list int int same",
        ".flatten" => "list list|list int list",
        ".first" | ".last" => "list optional",
        "lists.range" => "int list",
        "sets.contains" | "sets.equivalent" | "sets.intersects" => "list list bool",
        "optional.of" | "optional.ofNonZeroValue" => "_ optional",
        "optional.none" => "optional",
        ".hasValue" => "optional bool",
        ".value" => "optional inner",
        ".orValue" => "optional _ inner",
        ".or" => "optional optional same",
        "isURL" | "isIP" | "isCIDR" | "isQuantity" | "ip.isCanonical" => "string bool",
        "url" => "string url",
        ".getScheme" | ".getHost" | ".getHostname" | ".getPort" | ".getEscapedPath" => "url string",
        ".getQuery" => "url dyn",
        "ip" => "string ip",
        "cidr" => "string cidr",
        ".family" => "ip int",
        ".isUnspecified" | ".isLoopback" | ".isLinkLocalMulticast" | ".isLinkLocalUnicast" | ".isGlobalUnicast" => {
            "ip bool"
        }
        ".containsIP" => "cidr ip bool|cidr string bool",
        ".containsCIDR" => "cidr cidr bool|cidr string bool",
        ".ip" => "cidr ip",
        ".masked" => "cidr cidr",
        ".prefixLength" => "cidr int",
        "quantity" => "string quantity",
        ".isInteger" => "quantity bool",
        ".asInteger" | ".sign" | "sign" => "quantity int",
        ".asApproximateFloat" => "quantity double",
        ".add" | ".sub" => "quantity quantity quantity|quantity int quantity",
        ".isGreaterThan" | ".isLessThan" => "quantity quantity bool|semver semver bool",
        ".compareTo" => "quantity quantity int|semver semver int",
        "isSemver" => "string bool|string bool bool",
        "semver" => "string semver|string bool semver",
        ".major" | ".minor" | ".patch" => "semver int",
        "format.named" => "string optional",
        ".validate" => "format string optional",
        ".getHours" | ".getMinutes" | ".getSeconds" | ".getMilliseconds" => {
            "duration int|timestamp int|timestamp string int"
        }
        ".getFullYear" | ".getMonth" | ".getDate" | ".getDayOfMonth" | ".getDayOfWeek" | ".getDayOfYear" => {
            "timestamp int|timestamp string int"
        }
        _ if name.starts_with("format.") => "format",
        _ => return None,
    })
}

/// What a name borrowed from another language is called in CEL. Any other unknown name may be a newer server's.
pub fn meant_by(name: &str) -> Option<&'static str> {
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
        _ => return None,
    })
}

/// Servers before 1.35 refuse these in a new rule.
pub fn is_recent(name: &str) -> bool {
    matches!(name, ".sort" | "sortBy" | ".distinct" | ".reverse" | ".slice" | ".flatten" | "lists.range")
}

/// The result of a call, or `None` when no overload takes these arguments.
pub fn result<'a>(overloads: &'static str, arguments: &[Type<'a>]) -> Option<Type<'a>> {
    let takes = |parameter: &str, argument: &Type<'_>| match (parameter, argument.name()) {
        ("_", _) | (_, "dyn" | "null") | ("number", "int" | "uint" | "double") => true,
        (parameter, argument) => parameter == argument,
    };
    let first = || arguments.first().cloned().unwrap_or(Type::Any);
    let applied = |overload: &'static str| {
        let mut words = overload.split(' ');
        let result = words.next_back()?;
        let fits = arguments.iter().all(|argument| words.next().is_some_and(|parameter| takes(parameter, argument)));
        (fits && words.next().is_none()).then(|| match result {
            "same" => first(),
            "inner" => first().inner(),
            "dyn" => Type::Any,
            "list" => Type::List(Type::Any.into()),
            "strings" => Type::List(Type::Simple("string").into()),
            "optional" => Type::Optional(Type::Any.into()),
            name => Type::Simple(name),
        })
    };
    overloads.split('|').filter_map(applied).reduce(|a, b| a.join(&b))
}
