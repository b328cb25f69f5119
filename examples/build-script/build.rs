fn main() -> Result<(), retro_workflow::Diagnostics> {
    retro_workflow::BuildScript::new().run()?;
    Ok(())
}
