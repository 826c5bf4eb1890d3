//! Numbers as portable ticks and sync's packets spell them: unsigned LEB128, of up to nine bytes.

/// Nine bytes hold 63 bits, so the sum of two numbers that were read cannot overflow.
const LONGEST: usize = 9;

/// Why bytes do not start with a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadNumber {
    /// They end within it.
    EndsEarly,
    /// It has more than nine bytes.
    TooLong,
}

/// Appends `number` as unsigned LEB128. Only one under 2^63 can be [read](read_number) again.
#[inline]
pub fn write_number(out: &mut Vec<u8>, number: u64) {
    leb128::write::unsigned(out, number).expect("a vector takes any bytes");
}

/// Takes an unsigned LEB128 number of up to nine bytes off the front of `bytes`.
#[inline]
pub fn read_number(bytes: &mut &[u8]) -> Result<u64, BadNumber> {
    let window = bytes.len().min(LONGEST);
    let mut unread = &bytes[..window];
    let number = leb128::read::unsigned(&mut unread).map_err(|_| match window {
        LONGEST => BadNumber::TooLong,
        _ => BadNumber::EndsEarly,
    })?;
    *bytes = &bytes[window - unread.len()..];
    Ok(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_up_to_nine_bytes() {
        let read = |number| {
            let mut bytes = Vec::new();
            write_number(&mut bytes, number);
            bytes.push(7);
            let mut rest = &bytes[..];
            read_number(&mut rest).map(|number| (number, rest.len()))
        };
        for number in [0, 127, 128, u64::MAX >> 1] {
            assert_eq!(read(number), Ok((number, 1)));
        }
        assert_eq!(read(1 << 63), Err(BadNumber::TooLong));
        assert_eq!(read_number(&mut &[0x80; 8][..]), Err(BadNumber::EndsEarly));
    }
}
