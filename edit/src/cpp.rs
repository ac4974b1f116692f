//! Names in generated C++.

/// C++'s keywords, and the names that mean something else wherever the library is used.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if \
    inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch \
    template this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile \
    wchar_t while xor xor_eq \
    main splice bf16 e4m3 e5m2 f16 f32 f64 s4 s8 s16 s32 s64 tf32 u4 u8 u16 u32 u64";

pub(crate) fn is_reserved(name: &str) -> bool {
    RESERVED.split(' ').any(|word| word == name)
}

/// The names and numbers in some code.
pub(crate) fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// A name that C++ accepts, as near to a text as can be.
pub(crate) fn name_like(text: &str) -> String {
    let name = words(text).collect::<Vec<_>>().join("_");
    match name.trim_start_matches('_') {
        name if is_reserved(name) => format!("{name}_"),
        name if name.starts_with(|first: char| first.is_ascii_alphabetic()) => name.to_owned(),
        name => format!("n{name}"),
    }
}

#[cfg(test)]
mod tests {
    use super::name_like;

    #[test]
    fn any_text_gives_a_name() {
        let texts = ["%r12", "%f32", "%for", "%7", "%_", "d9[4..8]", "my-port", "__tile$x"];
        assert_eq!(texts.map(name_like), ["r12", "f32_", "for_", "n7", "n", "d9_4_8", "my_port", "tile_x"]);
    }
}
