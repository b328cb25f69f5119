pub fn chr_segment(_chr: &[u8]) -> String {
    todo!()
}
