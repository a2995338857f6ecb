//! Our words for those of other languages.

pub fn for_value(name: &str) -> Option<&'static str> {
    Some(match name {
        "True" => "write `true`",
        "False" => "write `false`",
        "None" | "null" | "nil" | "NULL" => "no entity is written `none`",
        "this" => "write `self`",
        "self" => "only the methods of a type have a `self`",
        "dt" => "`dt` is the parameter of `frame`; pass it on to other functions",
        "me" => "a parallel system gets its own id by naming `me: Entity` after `of`",
        "pi" | "Pi" => "write `PI`",
        "println" | "printf" | "puts" | "echo" => "write `print(a, b)`",
        "log" => "the natural logarithm is `ln`",
        "len" => "write `list.len()`",
        "range" => "a loop is written `for i in 0..n { … }`",
        "str" | "format" | "to_string" => "`text(a, b)` makes a string",
        "int" | "Int" => "`floor`, `round` and `ceil` give an `Int`",
        "float" | "Number" | "Double" => "an `Int` becomes a `Number` wherever one is needed",
        "rand" => "write `random()`",
        "Some" => "there is no `Option`; an `Entity` may be `none`",
        "Vec3" => "write `vec3(x, y, z)` or `Vec3 { x: 1 }`",
        _ => return None,
    })
}

pub fn for_type(name: &str) -> Option<&'static str> {
    Some(match name {
        "f32" | "float" | "Float" | "Real" => "write `Number`",
        "f64" => "write `Double`",
        "i32" | "u32" | "i64" | "u64" | "usize" | "Integer" | "long" => "write `Int`",
        "boolean" | "Boolean" => "write `Bool`",
        "str" | "Text" => "write `String`",
        "void" | "None" => "write `Unit`",
        "Result" => "write `Res[T, DataError]`",
        "Vec" | "Array" => "write `List[T]`, or `[T; 3]` for an array",
        "Error" => "write `DataError`",
        "EntityId" => "write `Entity`",
        "Cuboid" => "write `Box`",
        "Option" => "there is no `Option`; an `Entity` may be `none`",
        _ => return None,
    })
}

pub fn for_method(name: &str) -> Option<&'static str> {
    Some(match name {
        "unwrap" | "expect" => "`?` gives what is inside an `Ok`",
        "append" | "add" => "a list grows by `push`",
        "length" | "size" | "count" => "write `len()`",
        "sort" => "`sorted(list)` gives a sorted copy",
        "clone" | "iter" => "leave it out; values are copied, and `for` takes a list itself",
        "is_empty" => "write `len() == 0`",
        "to_string" => "`text(a, b)` makes a string",
        _ => return None,
    })
}
