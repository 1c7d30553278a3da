//! Bytes to text and back.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = std::iter::once(0xFEFF).chain(text.encode_utf16());
        match self {
            Self::Utf8 => text.into(),
            Self::Utf8WithBom => format!("\u{FEFF}{text}").into(),
            Self::Utf16Le => units.flat_map(u16::to_le_bytes).collect(),
            Self::Utf16Be => units.flat_map(u16::to_be_bytes).collect(),
        }
    }
}

#[derive(Debug)]
pub struct Undecodable {
    /// The text with each bad sequence replaced, and the offset of the first.
    pub lossy: String,
    pub offset: usize,
}

/// Decodes as kubectl does: UTF-8, or UTF-16 when a byte order mark says so.
pub fn decode(mut bytes: Vec<u8>) -> Result<(String, Encoding), Undecodable> {
    let encoding = match bytes[..] {
        [0xFF, 0xFE, ..] => {
            return utf16(&bytes[2..], u16::from_le_bytes).map(|text| (text, Encoding::Utf16Le));
        }
        [0xFE, 0xFF, ..] => {
            return utf16(&bytes[2..], u16::from_be_bytes).map(|text| (text, Encoding::Utf16Be));
        }
        [0xEF, 0xBB, 0xBF, ..] => {
            bytes.drain(..3);
            Encoding::Utf8WithBom
        }
        _ => Encoding::Utf8,
    };
    String::from_utf8(bytes)
        .map(|text| (text, encoding))
        .map_err(|error| Undecodable {
            offset: error.utf8_error().valid_up_to(),
            lossy: String::from_utf8_lossy(error.as_bytes()).into_owned(),
        })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Undecodable> {
    // A lone last byte becomes a lone surrogate, so that it is reported.
    let units: Vec<u16> = bytes
        .chunks(2)
        .map(|pair| pair.try_into().map_or(0xD800, unit))
        .collect();
    String::from_utf16(&units).map_err(|_| {
        let lossy = String::from_utf16_lossy(&units);
        Undecodable {
            offset: lossy.find(char::REPLACEMENT_CHARACTER).unwrap_or(0),
            lossy,
        }
    })
}
